FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /claimdesk ./cmd/claimdesk \
 && mkdir -p /empty/data /empty/tmp

# The server writes only to /data and /tmp, so the root file system can be read-only.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty/ /
COPY --from=build /claimdesk /claimdesk
USER 65532:65532
ENV CLAIMDESK_LISTEN=:7777 CLAIMDESK_DATA_DIR=/data
VOLUME /data
EXPOSE 7777
ENTRYPOINT ["/claimdesk"]
CMD ["serve"]
