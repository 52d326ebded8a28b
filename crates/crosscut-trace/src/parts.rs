//! The one list of a trace's tables and series.
//!
//! Reading, writing, validating, lowering, narrowing and merging must each treat every part. So
//! none of them names a part: each is a [`PartVisitor`], which is shown the type of every part in
//! turn, and deals with its rows through [`Walk`] and [`Columns`].
//!
//! A new field of [`Trace`] or [`Events`] does not compile until it is listed here, and a listed
//! type does not compile until it has both of those traits.
//!
//! The traits that are `pub` here but are not exported seal [`Row`] and [`Event`].

use std::hash::Hash;

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Call, Command, Counter, Dependency, Detail, Device, Events, Function, Id, Label, Layer,
    Location, Mark, Operation, Process,
    ProfilingVerbosity::{self, Detailed, LayerNamesOnly, None as Anonymous},
    Queue, Reading, Sample, Series, Site, Span, StackTable, Table, Thread, ThreadState, Trace,
    walk::{Delay, Walk},
    wire::Columns,
};

/// An element of a [`Table`].
pub trait Row: TableRow {}

impl<T: TableRow> Row for T {}

/// An element of a [`Series`].
pub trait Event: SeriesRow {
    /// The same event, `by_ns` later.
    #[must_use]
    fn delayed(mut self, by_ns: u64) -> Self {
        self.walk(&mut Delay(by_ns));
        self
    }
}

impl<T: SeriesRow> Event for T {}

/// What a table, a tree of stacks or a series is made of.
pub trait Part: Walk + Columns + Serialize + DeserializeOwned {
    /// The part's field, which messages use as its name.
    const NAME: &str;
}

/// A part whose rows have handles.
pub trait Indexed: Part + Clone + Eq + Hash {
    /// Its position among such parts, below [`INDEXED_PARTS`].
    const PLACE: usize;
    /// Below this verbosity it is empty.
    const LEAST_VERBOSITY: ProfilingVerbosity;
}

/// The row of a table.
pub trait TableRow: Indexed {
    /// Whether equal rows mean one thing. Two threads can look alike and still be two.
    const IS_INTERNED: bool;

    /// Its table.
    fn table(trace: &Trace) -> &Table<Self>;
    /// The same, for changing.
    fn table_mut(trace: &mut Trace) -> &mut Table<Self>;
}

/// The frame of a tree of stacks.
pub trait TreeFrame: Indexed + Copy {
    /// Its tree.
    fn tree(trace: &Trace) -> &StackTable<Self>;
    /// The same, for changing.
    fn tree_mut(trace: &mut Trace) -> &mut StackTable<Self>;
}

/// The row of a series.
pub trait SeriesRow: Part + Clone + Send + 'static {
    /// Its series.
    fn series(events: &Events) -> &Series<Self>;
    /// The same, for changing.
    fn series_mut(events: &mut Events) -> &mut Series<Self>;
}

/// Does something for each part of a trace. By default it does nothing.
pub(crate) trait PartVisitor {
    type Error;

    fn table<T: Row>(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    fn series<T: Event>(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

macro_rules! parts {
    (
        indexed { $($field:ident: $shape:ident of $row:ty, from $least:ident $(, $interned:ident)?;)* }
        series { $($series:ident: $event:ty;)* }
    ) => {
        #[allow(non_camel_case_types, reason = "it only numbers the fields")]
        enum Place { $($field),* }

        /// How many tables and trees there are.
        pub(crate) const INDEXED_PARTS: usize = [$(Place::$field),*].len();

        /// Visits each table and tree, after all those that its rows refer to.
        pub(crate) fn visit_tables<V: PartVisitor>(visitor: &mut V) -> Result<(), V::Error> {
            let _every_field = |Trace { run: _, events: _, $($field: _),* }: Trace| ();
            $(visitor.$shape::<$row>()?;)*
            Ok(())
        }

        /// Visits each series.
        pub(crate) fn visit_series<V: PartVisitor>(visitor: &mut V) -> Result<(), V::Error> {
            let _every_field = |Events { $($series: _),* }: Events| ();
            $(visitor.series::<$event>()?;)*
            Ok(())
        }

        $(
            impl Part for $row {
                const NAME: &str = stringify!($field);
            }

            impl Indexed for $row {
                const PLACE: usize = Place::$field as usize;
                const LEAST_VERBOSITY: ProfilingVerbosity = $least;
            }

            parts!(@$shape $field: $row $(, $interned)?);
        )*

        $(
            impl Part for $event {
                const NAME: &str = stringify!($series);
            }

            impl SeriesRow for $event {
                fn series(events: &Events) -> &Series<Self> {
                    &events.$series
                }

                fn series_mut(events: &mut Events) -> &mut Series<Self> {
                    &mut events.$series
                }
            }
        )*
    };
    (@table $field:ident: $row:ty, $interned:ident) => {
        impl TableRow for $row {
            const IS_INTERNED: bool = $interned;

            fn table(trace: &Trace) -> &Table<Self> {
                &trace.$field
            }

            fn table_mut(trace: &mut Trace) -> &mut Table<Self> {
                &mut trace.$field
            }
        }
    };
    (@tree $field:ident: $frame:ty) => {
        impl TreeFrame for $frame {
            fn tree(trace: &Trace) -> &StackTable<Self> {
                &trace.$field
            }

            fn tree_mut(trace: &mut Trace) -> &mut StackTable<Self> {
                &mut trace.$field
            }
        }
    };
}

const INTERNED: bool = true;
const DISTINCT: bool = false;

parts! {
    indexed {
        processes: table of Process, from Anonymous, DISTINCT;
        threads: table of Thread, from Anonymous, DISTINCT;
        devices: table of Device, from Anonymous, DISTINCT;
        queues: table of Queue, from Anonymous, DISTINCT;
        functions: table of Function, from Anonymous, INTERNED;
        stacks: tree of Location, from Anonymous;
        labels: table of Label, from LayerNamesOnly, INTERNED;
        scopes: tree of Id<Label>, from LayerNamesOnly;
        operations: table of Operation, from Anonymous, INTERNED;
        sites: table of Site, from Anonymous, INTERNED;
        details: table of Detail, from Detailed, INTERNED;
        counters: table of Counter, from Anonymous, DISTINCT;
        layers: table of Layer, from Anonymous, DISTINCT;
    }
    series {
        commands: Command;
        calls: Call;
        samples: Sample;
        spans: Span;
        marks: Mark;
        readings: Reading;
        dependencies: Dependency;
        thread_states: ThreadState;
    }
}
