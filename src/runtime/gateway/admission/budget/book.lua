-- Books a request's turn in every window of KEYS, as memory.rs does. Times are the store's, in ms.
-- ARGV: the request's id, the longest wait, when this booking expires, and then for each window
-- its count, its length, and 1 if it is a log of departures.
-- Returns the time, the wait or -1 if the booking has expired, and the window that decided the wait, counted from 0.
local id, longest_wait, expiry = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if now > expiry then
  return { now, -1, 0 }
end

-- In a cluster, touching a key of another slot fails the whole script, even under `pcall`.
local function is_standalone()
  local info = redis.pcall('INFO', 'cluster')
  return type(info) == 'string' and string.find(info, 'cluster_enabled:0') ~= nil
end

local windows = {}
for index, key in ipairs(KEYS) do
  local count, length = tonumber(ARGV[3 * index + 1]), tonumber(ARGV[3 * index + 2])
  local is_of_departures = ARGV[3 * index + 3] == '1'
  if not is_of_departures and redis.call('EXISTS', key) == 0 and is_standalone() then
    -- What version 0.1 spent is under a key without the hash tag. Where there is none, this fails.
    redis.pcall('RENAME', (string.gsub(key, '{shared}:', '', 1)), key)
  end
  -- A booking that is run again replaces itself.
  redis.call('ZREM', key, id)
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - length)
  windows[index] = {
    is_of_departures = is_of_departures,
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

for index, window in ipairs(windows) do
  if time - now <= (window.is_of_departures and 0 or longest_wait) then
    local key = KEYS[index]
    redis.call('ZADD', key, time, id)
    redis.call('PEXPIRE', key, math.max(redis.call('PTTL', key), time - now + window.length))
  end
end
return { now, time - now, decisive }
