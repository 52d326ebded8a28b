//! The shape that the model's structs share.

/// Declares a non-exhaustive struct whose `new` takes the fields before `..` and defaults the rest.
///
/// A released struct keeps its serde shape, which users rely on and format 1 is read through. So a
/// later field is `#[serde(skip)]`. The file gets it through a new column in [`wire`](crate::wire).
macro_rules! row {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$given_meta:meta])* pub $given:ident: $given_type:ident $(<$of:ty>)?,)+
            ..
            $($(#[$rest_meta:meta])* pub $rest:ident: $rest_type:ty $(= $initial:expr)?,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$given_meta])* pub $given: $given_type $(<$of>)?,)+
            $($(#[$rest_meta])* pub $rest: $rest_type,)*
        }

        impl $name {
            /// Makes one from the fields that have no default.
            pub fn new($($given: row!(@parameter $given_type $(<$of>)?)),+) -> Self {
                Self { $($given: $given.into(),)+ $($rest: row!(@initial $($initial)?),)* }
            }
        }
    };
    (@parameter String) => { impl Into<String> };
    (@parameter $type:ty) => { $type };
    (@initial) => { Default::default() };
    (@initial $value:expr) => { $value };
}
