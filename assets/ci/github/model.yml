# One key is enough. What the repository does not set is empty, and counts as not set.
@KEYS@
AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
AGENT_MODEL: ${{ vars.AGENT_MODEL }}
AGENT_PROVIDER_BASE_URL: ${{ vars.AGENT_PROVIDER_BASE_URL }}
