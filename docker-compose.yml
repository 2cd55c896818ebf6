# Each role in its own container, with only its own credentials. See docs/deployment.md.
#
#   make .env                                     # random secrets; there are no defaults
#   docker compose up --build --wait
#   COMPOSE_PROFILES=rabbitmq docker compose up --build --wait    # batches travel through RabbitMQ
name: seckill

x-role: &role
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 1m

x-role-settings: &role-settings
  SECKILL_HOST: 0.0.0.0
  SECKILL_INTERNAL_HOST: 0.0.0.0
  SECKILL_METRICS_HOST: 0.0.0.0
  SECKILL_METRICS_PORT: "9464"
  SECKILL_LOG_FORMAT: json

x-health: &health
  interval: 3s
  timeout: 3s
  retries: 5
  start_period: 2m

x-mysql: &mysql
  image: mysql:8.4
  user: mysql
  restart: unless-stopped
  stop_grace_period: 1m
  command: [mysqld, --innodb-flush-log-at-trx-commit=1, --sync-binlog=1, --innodb-buffer-pool-size=1G, --innodb-redo-log-capacity=512M, --max-connections=1000, --mysqlx=OFF]
  healthcheck:
    <<: *health
    test: [CMD, mysqladmin, ping, --silent, --host=127.0.0.1]

services:
  api:
    <<: *role
    command: [serve, --role=api, --port=8080]
    ports: ["${PUBLISH_ON:-127.0.0.1}:8080:8080"]
    environment:
      <<: *role-settings
      SECKILL_REDIS_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
      SECKILL_RABBITMQ_URL: ${COMPOSE_PROFILES:+amqp://seckill:${RABBITMQ_PASSWORD}@rabbitmq:5672/}
      SECKILL_STOCK_URL: http://stock:8082
      SECKILL_ORDER_URL: http://order:8083
      SECKILL_DTM_URL: http://orchestrator:8084/api/dtmsvr
      SECKILL_JWT_SECRET: ${SECKILL_JWT_SECRET:?run make .env}
      SECKILL_JWT_SECRET_PREVIOUS: ${SECKILL_JWT_SECRET_PREVIOUS:-}
      SECKILL_OPERATOR_TOKEN: ${SECKILL_OPERATOR_TOKEN:?run make .env}
      SECKILL_OPERATOR_TOKEN_PREVIOUS: ${SECKILL_OPERATOR_TOKEN_PREVIOUS:-}
      SECKILL_PAYMENT_TOKEN: ${SECKILL_PAYMENT_TOKEN:?run make .env}
      SECKILL_PAYMENT_TOKEN_PREVIOUS: ${SECKILL_PAYMENT_TOKEN_PREVIOUS:-}
      SECKILL_STOCK_TOKEN: ${SECKILL_STOCK_TOKEN:?run make .env}
      SECKILL_ORDER_TOKEN: ${SECKILL_ORDER_TOKEN:?run make .env}
      SECKILL_DTM_TOKEN: ${SECKILL_DTM_TOKEN:?run make .env}
      SECKILL_BRANCH_SECRET: ${SECKILL_BRANCH_SECRET:?run make .env}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
    depends_on:
      redis: {condition: service_healthy}
      stock: {condition: service_healthy}
      order: {condition: service_healthy}
      orchestrator: {condition: service_healthy}
      rabbitmq: {condition: service_healthy, required: false}

  console:
    <<: *role
    command: [serve, --role=console, --console-port=8081]
    ports: ["${PUBLISH_ON:-127.0.0.1}:8081:8081"]
    environment:
      <<: *role-settings
      SECKILL_URL: http://api:8080
      SECKILL_DTM_URL: http://orchestrator:8084/api/dtmsvr
      SECKILL_OPERATOR_TOKEN: ${SECKILL_OPERATOR_TOKEN:?run make .env}
      SECKILL_OPERATOR_TOKEN_PREVIOUS: ${SECKILL_OPERATOR_TOKEN_PREVIOUS:-}
      SECKILL_DTM_TOKEN: ${SECKILL_DTM_TOKEN:?run make .env}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/healthz"]
    depends_on:
      api: {condition: service_healthy}

  stock:
    <<: *role
    command: [serve, --role=stock, --stock-port=8082]
    environment:
      <<: *role-settings
      SECKILL_STOCK_DSN: stock:${STOCK_DB_PASSWORD:?run make .env}@tcp(stock-db:3306)/stock
      SECKILL_STOCK_TOKEN: ${SECKILL_STOCK_TOKEN:?run make .env}
      SECKILL_STOCK_TOKEN_PREVIOUS: ${SECKILL_STOCK_TOKEN_PREVIOUS:-}
      SECKILL_BRANCH_SECRET: ${SECKILL_BRANCH_SECRET:?run make .env}
      SECKILL_BRANCH_SECRET_PREVIOUS: ${SECKILL_BRANCH_SECRET_PREVIOUS:-}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8082/healthz"]
    depends_on:
      stock-db: {condition: service_healthy}

  order:
    <<: *role
    command: [serve, --role=order, --order-port=8083]
    environment:
      <<: *role-settings
      SECKILL_ORDER_DSN: orders:${ORDER_DB_PASSWORD:?run make .env}@tcp(order-db:3306)/orders
      SECKILL_ORDER_TOKEN: ${SECKILL_ORDER_TOKEN:?run make .env}
      SECKILL_ORDER_TOKEN_PREVIOUS: ${SECKILL_ORDER_TOKEN_PREVIOUS:-}
      SECKILL_BRANCH_SECRET: ${SECKILL_BRANCH_SECRET:?run make .env}
      SECKILL_BRANCH_SECRET_PREVIOUS: ${SECKILL_BRANCH_SECRET_PREVIOUS:-}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8083/healthz"]
    depends_on:
      order-db: {condition: service_healthy}

  orchestrator:
    <<: *role
    command: [serve, --role=orchestrator, --dtm-port=8084]
    environment:
      <<: *role-settings
      SECKILL_DTM_DSN: dtm:${DTM_DB_PASSWORD:?run make .env}@tcp(stock-db:3306)/dtm
      SECKILL_DTM_TOKEN: ${SECKILL_DTM_TOKEN:?run make .env}
      SECKILL_DTM_TOKEN_PREVIOUS: ${SECKILL_DTM_TOKEN_PREVIOUS:-}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8084/healthz"]
    depends_on:
      stock-db: {condition: service_healthy}

  stock-db:
    <<: *mysql
    environment:
      MYSQL_ROOT_PASSWORD: ${STOCK_DB_ROOT_PASSWORD:?run make .env}
      MYSQL_ROOT_HOST: localhost
      MYSQL_DATABASE: stock
      MYSQL_USER: stock
      MYSQL_PASSWORD: ${STOCK_DB_PASSWORD:?run make .env}
    configs:
      - {source: dtm-database, target: /docker-entrypoint-initdb.d/dtm.sql}
    volumes: ["stock-db:/var/lib/mysql"]

  order-db:
    <<: *mysql
    environment:
      MYSQL_ROOT_PASSWORD: ${ORDER_DB_ROOT_PASSWORD:?run make .env}
      MYSQL_ROOT_HOST: localhost
      MYSQL_DATABASE: orders
      MYSQL_USER: orders
      MYSQL_PASSWORD: ${ORDER_DB_PASSWORD:?run make .env}
    volumes: ["order-db:/var/lib/mysql"]

  redis:
    image: redis:7.4
    user: redis
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?run make .env}", --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, dbsize]
    volumes: ["redis:/data"]

  rabbitmq:
    profiles: [rabbitmq]
    image: rabbitmq:4.1
    user: rabbitmq
    hostname: rabbitmq # its data is filed under this name
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: seckill
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?run make .env}
    healthcheck:
      <<: *health
      timeout: 20s
      test: [CMD, rabbitmq-diagnostics, -q, check_port_connectivity]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]

configs:
  # DTM's store shares the stock database's server, under a user of its own.
  dtm-database:
    content: |
      CREATE DATABASE dtm;
      CREATE USER dtm IDENTIFIED BY '${DTM_DB_PASSWORD:?run make .env}';
      GRANT ALL ON dtm.* TO dtm;

volumes:
  stock-db:
  order-db:
  redis:
  rabbitmq:
