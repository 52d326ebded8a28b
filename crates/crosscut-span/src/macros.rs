//! The macros, which are the same whether or not spans are enabled.

/// Opens a [`Span`](crate::Span): `span!("name")`, or `span!(name, field = value, …)`.
///
/// A literal name is the cheapest; any other is an `AsRef<str>`. Values are `Display`.
#[macro_export]
macro_rules! span {
    ($name:literal $(,)?) => {{
        static SITE: $crate::__private::Site = $crate::__private::Site::new($name);
        $crate::__private::span(&SITE)
    }};
    ($name:expr $(,)?) => {
        if $crate::__private::wants_names() {
            $crate::__private::span_named(::std::convert::AsRef::as_ref(&$name))
        } else {
            $crate::__private::no_span()
        }
    };
    ($name:expr, $($field:ident = $value:expr),+ $(,)?) => {{
        let fields = $crate::__fields!($($field = $value),+);
        let span = $crate::span!($name);
        $crate::__private::describe($crate::__private::is_recorded(&span), fields);
        span
    }};
}

/// Marks an instant. It takes what [`span!`] does.
#[macro_export]
macro_rules! mark {
    ($name:expr $(, $field:ident = $value:expr)* $(,)?) => {
        if $crate::__private::wants_names() {
            let fields = $crate::__fields!($($field = $value),*);
            $crate::__private::describe($crate::__private::mark(::std::convert::AsRef::as_ref(&$name)), fields);
        }
    };
}

/// Fields are evaluated before their span begins, since their code may have spans of its own.
#[doc(hidden)]
#[macro_export]
macro_rules! __fields {
    ($($field:ident = $value:expr),*) => {
        if $crate::__private::wants_fields() {
            ::std::option::Option::Some(::std::vec![$((::std::stringify!($field).into(), ::std::format!("{}", $value))),*])
        } else {
            ::std::option::Option::None
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __span_each_poll {
    ($name:literal, $future:expr) => {{
        static SITE: $crate::__private::Site = $crate::__private::Site::new($name);
        $crate::__private::span_each_poll(&SITE, $future)
    }};
}
