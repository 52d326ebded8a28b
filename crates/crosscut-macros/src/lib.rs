#![doc = include_str!("../README.md")]

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::{ItemFn, LitStr, ReturnType, ext::IdentExt, parse_macro_input};

/// Puts each call of a function in a span named after it, or else as in `#[instrument(name = "…")]`.
///
/// An `async fn` counts once for each call, and is charged only for the time that it is being polled.
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, function: TokenStream) -> TokenStream {
    expand(&quote!(::crosscut_span), arguments, function)
}

/// Puts each call of a function in a span named after it, or else as in `#[instrument(name = "…")]`.
///
/// An `async fn` counts once for each call, and is charged only for the time that it is being polled.
// An attribute has no `$crate`, so the facade re-exports one that names the facade.
#[proc_macro_attribute]
pub fn instrument_through_facade(arguments: TokenStream, function: TokenStream) -> TokenStream {
    expand(&quote!(::crosscut), arguments, function)
}

fn expand(
    home: &proc_macro2::TokenStream,
    arguments: TokenStream,
    function: TokenStream,
) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = parse_macro_input!(function);
    let mut name = LitStr::new(&sig.ident.unraw().to_string(), sig.ident.span());
    let parser = syn::meta::parser(|argument| match argument.path.is_ident("name") {
        true => argument.value()?.parse().map(|given| name = given),
        false => Err(argument.error(r#"expected `name = "…"`"#)),
    });
    parse_macro_input!(arguments with parser);

    let statements = &block.stmts;
    let body = if sig.asyncness.is_some() {
        let pin_down = pin_down(&sig.output);
        quote!(#home::__span_each_poll!(#name, async move { #pin_down #(#statements)* }).await)
    } else {
        quote!(let __crosscut_span = #home::span!(#name); #(#statements)*)
    };
    // Syn lists a body's inner attributes with the outer ones.
    let (outer, inner): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|a| matches!(a.style, syn::AttrStyle::Outer));
    quote!(#(#outer)* #vis #sig { #(#inner)* #body }).into()
}

/// An async block cannot declare its type, so `?` and coercions in it need a `return` that does.
fn pin_down(output: &ReturnType) -> Option<proc_macro2::TokenStream> {
    let ReturnType::Type(_, output) = output else { return None };
    let text = output.to_token_stream().to_string();
    let can_be_named =
        text != "!" && !text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "impl");
    can_be_named.then(|| {
        quote!(if let ::core::option::Option::Some(never) = ::core::option::Option::None::<#output> { return never; })
    })
}
