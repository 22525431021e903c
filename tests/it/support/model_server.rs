//! A stand-in model server on loopback.
