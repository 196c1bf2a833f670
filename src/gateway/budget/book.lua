-- Books a request's turn in every window of KEYS, as memory.rs does. Times are the store's, in ms.
-- ARGV: the longest wait, a unique id, then each window's count and length.
-- Returns the wait, and the window that decided it, counted from 0.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local windows = {}
for index, key in ipairs(KEYS) do
  local count, length = tonumber(ARGV[2 * index + 1]), tonumber(ARGV[2 * index + 2])
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - length)
  windows[index] = {
    length = length,
    firsts = redis.call('ZRANGE', key, 0, -count, 'WITHSCORES'),
    lasts = redis.call('ZRANGE', key, count - 1, -1, 'WITHSCORES'),
  }
end

local time, decisive = now, 0
repeat
  local before = time
  for index, window in ipairs(windows) do
    for run = 2, #window.lasts, 2 do
      local first, last = tonumber(window.firsts[run]), tonumber(window.lasts[run])
      if math.max(last, time) < math.min(first, time) + window.length then
        time, decisive = first + window.length, index - 1
      end
    end
  end
until time == before

if time - now <= tonumber(ARGV[1]) then
  for index, key in ipairs(KEYS) do
    redis.call('ZADD', key, time, ARGV[2])
    redis.call('PEXPIRE', key, math.max(redis.call('PTTL', key), time - now + windows[index].length))
  end
end
return { time - now, decisive }
