# The builder needs Go, a shell and CA certificates.
ARG BUILDER_IMAGE=docker.io/library/golang:1.26

# Go cross-compiles, so the builder runs natively whatever the target platform.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/ecsreconciler ./cmd/ecsreconciler

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title="ecsreconciler" \
      org.opencontainers.image.source="https://github.com/ecsreconciler/ecsreconciler" \
      org.opencontainers.image.version="$VERSION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ecsreconciler /ecsreconciler
USER 65532:65532
ENV ECSRECONCILER_LISTEN=:8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s CMD ["/ecsreconciler", "healthcheck"]
ENTRYPOINT ["/ecsreconciler"]
CMD ["run"]
