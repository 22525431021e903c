# Settings for revdeck. Every key is optional; `revdeck doctor` checks this file.

# agents:
#   default:
#     model: anthropic/claude-sonnet-5-6   # without this, the API key that is set decides
#     thinkingLevel: medium

# review:
#   agents: [review/unified-reviewer]      # `revdeck list-agents` shows the others
#   ignorePatterns: ["vendor/*", "*.snap"]

# limits:                                  # for one run
#   maxCost: 5                             # dollars
#   timeoutSeconds: 900

# providers:                               # in a project, this needs `revdeck trust`
#   local:
#     baseUrl: http://127.0.0.1:8080/v1
#     apiKey: LOCAL_API_KEY                # a variable's name, or "!command"
