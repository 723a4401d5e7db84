package notify

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
)

// A webhook gets one POST for each event, as the Standard Webhooks specification has it.
type webhook struct {
	poster  *poster
	address string
	// key is nil if the posts are not signed.
	key []byte
}

func signingKey(name config.Field, getenv func(string) string) ([]byte, error) {
	if name.Value == "" {
		return nil, nil
	}
	secret, err := fromEnv(name, getenv)
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return nil, fmt.Errorf("%s: the variable %s holds no key in base64; make one with: echo whsec_$(openssl rand -base64 32)", name.Place, name.Value)
	}
	return key, nil
}

func (w webhook) send(ctx context.Context, queue <-chan event) {
	for e := range queue {
		id := "msg_" + rand.Text() // the same at each attempt, so that the receiver can drop repeats
		post(ctx, w.poster, w.address, e, func(h http.Header, body []byte) {
			timestamp := strconv.FormatInt(time.Now().Unix(), 10)
			h.Set("Webhook-Id", id)
			h.Set("Webhook-Timestamp", timestamp)
			if w.key != nil {
				mac := hmac.New(sha256.New, w.key)
				fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
				h.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
			}
		})
	}
}
