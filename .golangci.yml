version: "2"

run:
  build-tags: [outside, generators]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - seckill/internal/sqldb.Close
    modernize:
      disable: [stringsbuilder]
    nolintlint:
      require-specific: true
      require-explanation: true
    testifylint:
      disable: [require-error, float-compare]
    # A folder imports only those after it:
    # cmd > lab > stack > console > seckill-api > orchestrator > stock-svc, order-svc > barrier-sql > internal
    depguard:
      rules:
        lab:
          files: ["${config-path}/lab/**", "!$test"]
          deny:
            - pkg: seckill/cmd
        stack:
          files: ["${config-path}/stack/**", "!$test"]
          deny:
            - pkg: seckill/lab
        console:
          files: ["${config-path}/console/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
        seckill-api:
          files: ["${config-path}/seckill-api/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
        orchestrator:
          files: ["${config-path}/orchestrator/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
            - pkg: seckill/seckill-api
        stock-svc:
          files: ["${config-path}/stock-svc/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
            - pkg: seckill/seckill-api
            - pkg: seckill/orchestrator
            - pkg: seckill/order-svc
        order-svc:
          files: ["${config-path}/order-svc/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
            - pkg: seckill/seckill-api
            - pkg: seckill/orchestrator
            - pkg: seckill/stock-svc
        barrier-sql:
          files: ["${config-path}/barrier-sql/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
            - pkg: seckill/seckill-api
            - pkg: seckill/orchestrator
            - pkg: seckill/stock-svc
            - pkg: seckill/order-svc
        internal:
          # The payload of a purchase and its two branches are built on the library.
          files: ["${config-path}/internal/**", "!${config-path}/internal/batch/**", "!${config-path}/internal/salebranch/**", "!$test"]
          deny:
            - pkg: seckill/lab
            - pkg: seckill/stack
            - pkg: seckill/console
            - pkg: seckill/seckill-api
            - pkg: seckill/orchestrator
            - pkg: seckill/stock-svc
            - pkg: seckill/order-svc
            - pkg: seckill/barrier-sql
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
