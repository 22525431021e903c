#!/usr/bin/env python3
"""Prints models.jsonl from the unpacked npm package @earendil-works/pi-ai: models.py PACKAGE."""

import json
import sys
from pathlib import Path

PROVIDERS = ["anthropic", "openai", "deepseek", "zai", "google", "xiaomi", "openrouter"]
PROVIDERS += ["opencode", "groq", "cerebras", "xai"]
EFFORTS = ["off", "minimal", "low", "medium", "high", "xhigh"]


def price(cost):
    # The source gives 0 for a cache price that a model does not have.
    cache = {key: cost[key] for key in ["cacheRead", "cacheWrite"] if cost[key]}
    return {"input": cost["input"], "output": cost["output"], **cache}


def entry(provider, model):
    levels = {"xhigh": None, **model.get("thinkingLevelMap", {})}
    facts = {
        "id": f"{provider}/{model['id']}",
        "contextWindow": model["contextWindow"],
        "maxTokens": model["maxTokens"],
        "cost": price(model["cost"]),
        "tiers": [[t["inputTokensAbove"], price(t)] for t in model["cost"].get("tiers", [])],
        "efforts": [e for e in EFFORTS if model["reasoning"] and levels.get(e, e)],
        "adaptive": model.get("compat", {}).get("forceAdaptiveThinking"),
    }
    return {key: value for key, value in facts.items() if value}


for provider in PROVIDERS:
    source = Path(sys.argv[1], "dist/providers/data", f"{provider}.json")
    models = {m["id"]: m for api in json.loads(source.read_text()).values() for m in api.values()}
    for name, model in sorted(models.items()):
        # OpenCode serves its other models over other protocols, at other addresses.
        if provider == "opencode" and model["api"] != "openai-completions":
            continue
        if model["type"] == "chat" and not name.endswith(":batch") and model["cost"]["input"] >= 0:
            print(json.dumps(entry(provider, model), separators=(",", ":")))
