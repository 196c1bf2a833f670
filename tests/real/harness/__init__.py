"""Starts real servers, tenon and MCP clients for the tests."""
