//! The input is an Nsight Systems export, and also edits to the cells of the one that the tests use.
#![no_main]

use rusqlite::Connection;

const EXPORT: &str = include_str!("../../../crates/crosscut-nsys/tests/export.sql");

const COLUMNS: &str = "SELECT sqlite_master.name, columns.name \
    FROM sqlite_master, pragma_table_info(sqlite_master.name) AS columns";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = Connection::open(file.path()).unwrap();
    database.execute_batch(&format!("PRAGMA synchronous = OFF; BEGIN; {EXPORT}")).unwrap();
    edit(&database, input);
    database.execute_batch("COMMIT").unwrap();

    let traces = [crosscut_nsys::read(input), crosscut_nsys::open(file.path())];
    traces.iter().flatten().for_each(crosscut_fuzz::exercise);
});

fn edit(database: &Connection, edits: &[u8]) {
    let mut query = database.prepare(COLUMNS).unwrap();
    let columns = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    let columns: Vec<(String, String)> = columns.map(Result::unwrap).collect();
    for &[column, row, action, byte] in edits.as_chunks().0 {
        let (table, column) = &columns[usize::from(column) % columns.len()];
        let number = i64::from(byte as i8);
        let value = match action % 8 {
            0 => "NULL".into(),
            1 => format!("'text {number}'"),
            2 => format!("{number}.5"),
            3 => (number << 56).to_string(),
            4 => number.to_string(),
            _ => format!("\"{column}\" + {}", number << (action / 8)),
        };
        let update = format!("UPDATE {table} SET \"{column}\" = {value} WHERE rowid = {}", row % 5);
        // SQLite refuses an edit that would break a primary key.
        let _ = database.execute(&update, []);
    }
}
