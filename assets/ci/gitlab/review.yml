  script:
    - revdeck review --post --code-quality-report "$report"
