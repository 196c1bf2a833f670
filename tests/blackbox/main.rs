//! tenon from outside: the binary, its clients, and what a loopback upstream receives.
#![cfg(test)]

mod acceptance;
mod access;
mod cli;
mod confirm;
mod extras;
mod http;
mod import;
mod leaks;
mod limits;
mod oauth;
mod pages;
mod protocol;
mod search;
mod secrets;
mod shaping;
mod support;
mod tenants;
mod tls;
mod upstream;
