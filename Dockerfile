FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-w -o /out/seckill ./cmd/seckill

# The image holds no MySQL or Redis, so it serves roles on outside servers only.
# Alpine supplies root certificates, and wget for health checks.
FROM alpine:3.22
COPY --from=build /out/seckill /usr/local/bin/seckill
USER 65532:65532
ENTRYPOINT ["seckill"]
CMD ["serve"]
