//! tenon from outside: the binary, its clients, and what a loopback upstream receives.
#![cfg(test)]

mod acceptance;
mod cli;
mod http;
mod import;
mod limits;
mod protocol;
mod support;
mod upstream;
