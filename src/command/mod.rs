//! The clap definitions shared by the command line and the palette.
