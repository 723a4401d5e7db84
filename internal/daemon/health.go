package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// healthTimeout is under the five seconds that ECS and the image allow a health check.
const healthTimeout = 4 * time.Second

// CheckHealth fails unless the daemon that was told to listen on address is
// both alive and ready.
func CheckHealth(ctx context.Context, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1" // a wildcard listener takes IPv4 too, even if it is written [::]
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	for _, path := range []string{"/healthz", "/readyz"} {
		if err := probe(ctx, &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: path}); err != nil {
			return err
		}
	}
	return nil
}

func probe(ctx context.Context, u *url.URL) error {
	resp, err := get(ctx, u.String())
	if err != nil {
		return fmt.Errorf("no answer from %s: %w; check that the daemon is running with the same --listen", u, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 512)) // the status says enough without it
	why, _, _ := strings.Cut(string(body), "\n")
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s answered %s: %s", u, resp.Status, why), ": "))
}

// get requests a local endpoint: it uses no proxy, follows no redirect and
// leaves no connection open.
func get(ctx context.Context, address string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
}
