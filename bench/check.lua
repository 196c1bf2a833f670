-- For wrk: sends one kind of request, and counts the answers that are real successes.
-- Arguments: the text that an answer must hold, and the body of a POST with %d for an id.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  mark, template = arguments[1], arguments[2]
  good, bad, id = 0, 0, os.time() % 100000 * 1000000
end

function request()
  id = id + 1
  return wrk.format(template and "POST" or "GET", nil, nil, template and template:format(id))
end

function response(status, _, body)
  if status == 200 and body:find(mark, 1, true) and not body:find('"isError":true', 1, true) then
    good = good + 1
  else
    bad = bad + 1
  end
end

function done(summary)
  local errors = summary.errors
  print(threads[1]:get("good"), threads[1]:get("bad") + errors.connect + errors.read + errors.write)
end
