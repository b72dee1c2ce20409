// Makes rustc emit a function for each rule of its manglings that stable Rust 1.63 can reach.
#![crate_type = "lib"]
#![crate_name = "shop"]
#![allow(uncommon_codepoints)]

use std::fmt;

pub struct Till<T>(pub T);

impl Till<u8> {
    pub fn add(&self) {}
}

impl fmt::Display for Till<u8> {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

pub trait Count {
    fn provided(&self) {}
}

impl Count for [u8; 3] {}

pub fn größe() {}
pub fn of<T: ?Sized>() {}
pub fn constants<const N: usize, const I: i32, const B: bool, const C: char>() {}

pub fn all() -> Box<dyn FnOnce() -> u8> {
    [0u8; 3].provided();
    of::<(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize)>();
    of::<(bool, char, f32, f64, (), (u8,))>();
    of::<(&str, &mut [u8], *const u8, *mut [u8; 4])>();
    of::<(Till<u8>, Till<Till<u8>>)>();
    of::<for<'a> fn(&'a u8) -> &'a u8>();
    of::<unsafe extern "C" fn(u8, ...) -> !>();
    of::<dyn Iterator<Item = u8> + Send>();
    of::<dyn for<'a> Fn(&'a u8)>();
    constants::<7, -7, true, 'x'>();
    Box::new(|| 1)
}
