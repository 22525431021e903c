use std::io::{self, Write};

use crate::ledger::Ledger;

/// Writes every entry of the ledger as a CSV row.
pub fn export(ledger: &Ledger, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "id,cents")?;
    for entry in ledger.read(0, ledger.len())? {
        writeln!(out, "{},{}", entry.id, entry.cents)?;
    }
    out.flush()
}
