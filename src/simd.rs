//! `#[apply(vectorised)]` compiles a function for AVX-512, for AVX2 and for any x86-64, and chooses
//! among them at run time.
//!
//! What the function calls takes on its instructions only if that is inlined. A closure written
//! inside it is compiled for them too, and so is not inlined into a callee that lacks them.

pub(crate) use macro_rules_attribute::apply;

macro_rules_attribute::attribute_alias! {
    #[apply(vectorised)] = #[multiversion::multiversion(targets(
        "x86_64+avx512f+avx512bw+avx512vl+avx2+fma",
        "x86_64+avx2+fma"
    ))];
}
