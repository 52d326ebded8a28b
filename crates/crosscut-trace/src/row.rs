//! The shape that the model's structs share.

/// Declares a non-exhaustive struct whose `new` takes the fields before `..` and defaults the rest.
///
/// The order of the fields is the file format. A later field must be `#[serde(skip)]` and be
/// stored in a section of its own.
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
