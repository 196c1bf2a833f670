//! tenon from outside: the binary, its clients, and what a loopback upstream receives.
#![cfg(test)]

mod acceptance;
mod access;
mod cli;
mod http;
mod import;
mod leaks;
mod limits;
mod oauth;
mod protocol;
mod secrets;
mod support;
mod tenants;
mod tls;
mod upstream;
