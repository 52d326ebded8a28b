//! One way to go through events, whether they are in memory or still in a file.

use std::{convert::Infallible, ops::Range};

use crate::{Event, Selection, Trace};

/// A [`Trace`] or a [`Reader`](crate::Reader).
///
/// ```
/// use crosscut_trace::{Sample, Source, Trace};
///
/// fn total_weight<S: Source>(source: &S) -> Result<u64, S::Error> {
///     let mut total = 0;
///     source.for_each(|sample: Sample| total += u64::from(sample.weight))?;
///     Ok(total)
/// }
///
/// assert_eq!(total_weight(&Trace::default()), Ok(0));
/// ```
pub trait Source: Sealed {
    /// Why events could not be read.
    type Error: std::error::Error;

    /// The run and the tables. Its `events` may be empty.
    fn tables(&self) -> &Trace;

    /// The same, for changing. Rows that events refer to must stay.
    fn tables_mut(&mut self) -> &mut Trace;

    /// Leaves out, from now on, the events that `selection` does not keep.
    fn retain(&mut self, selection: Selection);

    /// Visits, in order, every event of type `T` that reaches into `range_ns`. It may also visit
    /// others that are stored near those.
    ///
    /// # Errors
    ///
    /// If a chunk cannot be read, or contradicts the tables.
    fn for_each_near<T: Event>(
        &self,
        range_ns: Range<u64>,
        visit: impl FnMut(T),
    ) -> Result<(), Self::Error>;

    /// Visits every event of type `T`, in order.
    ///
    /// # Errors
    ///
    /// As [`for_each_near`](Self::for_each_near).
    fn for_each<T: Event>(&self, visit: impl FnMut(T)) -> Result<(), Self::Error> {
        self.for_each_near(0..u64::MAX, visit)
    }
}

/// Keeps other crates from implementing [`Source`], so that it can gain methods.
pub trait Sealed {}

impl Sealed for Trace {}

impl Source for Trace {
    type Error = Infallible;

    fn tables(&self) -> &Trace {
        self
    }

    fn tables_mut(&mut self) -> &mut Trace {
        self
    }

    fn retain(&mut self, selection: Selection) {
        selection.apply(self);
    }

    fn for_each_near<T: Event>(
        &self,
        range_ns: Range<u64>,
        mut visit: impl FnMut(T),
    ) -> Result<(), Infallible> {
        let chunks = T::series(&self.events).chunks().iter();
        for chunk in chunks.filter(|chunk| chunk.extent.overlaps(&range_ns)) {
            chunk.decode().for_each(&mut visit);
        }
        Ok(())
    }
}
