// Requests to tenon, with whatever the user gave to get in. None is ever tried again from here.

import { refusalOf } from '../common/server.js';
import { accessHeaders } from './access.js';

/**
 * A POST if there is a body.
 * @param {string} path
 * @param {{ body?: string, access?: Headers, headers?: Record<string, string>, signal?: AbortSignal }} options
 */
export async function request(path, { body, access = accessHeaders(), headers: more = {}, signal } = {}) {
  const headers = new Headers(access);
  for (const [name, value] of Object.entries(more)) headers.set(name, value);
  const method = body === undefined ? 'GET' : 'POST';
  const response = await fetch(path, { method, headers, body, signal, cache: 'no-store' });
  if (!response.ok) throw await refusalOf(response);
  return response;
}

/**
 * @template T
 * @param {string} path
 * @param {string} [body]
 * @returns {Promise<T>}
 */
export async function requestJson(path, body) {
  return (await request(path, { body })).json();
}
