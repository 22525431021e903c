  script:
    - revdeck review --post --code-quality-report gl-code-quality-report.json
