//! Streaming clients for model providers.
