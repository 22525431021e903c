//! The door that every finding comes through: anchoring, suggestions and duplicates.
