-- :Sergeant. What the user types goes to the server as data, and never into another command.
local findings = require("sergeant.findings")
local reports = require("sergeant.reports")
local server = require("sergeant.server")

local M = {}

local function with_place(act, buffer)
  local place, problem = server.place(buffer)
  if place then
    act(place)
  else
    server.complain(problem)
  end
end

local function launch(place, call, mission, words)
  local request, problem = require("sergeant.request").read(mission, words, call.args)
  if not request then
    return server.complain(problem)
  end
  if mission == "pull-request" and #words == 0 then
    return server.send(place.client, "pullRequest.pick", { uri = place.uri })
  end
  local is_folder = place.uri == vim.uri_from_fname(place.client.root_dir or "")
  if mission == "file" and is_folder and not place.path and not request.files then
    return server.complain("The file mission needs an open file, or files=.")
  end
  request.uri = place.uri
  if call.range > 0 then
    request.range = {
      start = { line = call.line1 - 1, character = 0 },
      ["end"] = { line = call.line2, character = 0 },
    }
  end
  server.send(place.client, "mission.start", request, function()
    server.say(("The %s mission has started."):format(mission))
  end)
end

--- `words` are the mission's name and its arguments.
local function mission(words, call)
  with_place(function(place)
    if words[1] or call.range > 0 then
      return launch(place, call, words[1] or "file", vim.list_slice(words, 2))
    end
    server.send(place.client, "mission.list", { uri = place.uri }, function(missions)
      local function describe(listed)
        return (("%s: %s"):format(listed.name, listed.title):gsub("%c", " "))
      end
      vim.ui.select(missions, { prompt = "Which mission?", format_item = describe }, function(it)
        if it then
          launch(place, call, it.name, {})
        end
      end)
    end)
  end)
end

local function cancel()
  local busy, here = require("sergeant.status").busy(), server.clients(0)[1]
  local client = vim.iter(busy):find(function(it)
    return it == here
  end) or busy[1]
  if client then
    server.send(client, "mission.cancel", vim.empty_dict())
  else
    server.say("No mission is running.")
  end
end

local function quickfix(words)
  if words[1] then
    return with_place(function(place)
      reports.quickfix(place, words[1])
    end)
  end
  local items = findings.live()
  findings.show("findings", items)
  if #items == 0 then
    server.say("There are no findings on show.")
  end
end

local function dismiss(_, call)
  findings.with_chosen(function(finding, item)
    local function send(reason)
      with_place(function(place)
        local request = { uri = place.uri, id = finding.id, reason = reason }
        server.send(place.client, "finding.dismiss", request, function(taught)
          -- The server announces a dismissal that moves a threshold.
          if #taught.thresholds == 0 then
            server.say(taught.message)
          end
        end)
      end, item.bufnr)
    end
    local typed = call.args:match("^%S+%s+(%S.*)$")
    if typed then
      return send(typed)
    end
    vim.ui.input({ prompt = "Why is it not a problem? " }, function(reason)
      if reason then
        send(reason)
      end
    end)
  end)
end

local function center()
  with_place(function(place)
    local opening = { uri = place.uri, theme = vim.o.background }
    server.send(place.client, "commandCenter.open", opening, function(opened)
      -- It is said in any case, as over SSH no browser opens.
      server.say("The Command Center is at " .. opened.url)
      vim.ui.open(opened.url)
    end)
  end)
end

--- `most` is how many words may follow.
M.SUBCOMMANDS = {
  mission = { run = mission, most = math.huge },
  cancel = { run = cancel, most = 0 },
  report = {
    run = function(words)
      with_place(function(place)
        reports.open(place, words[1])
      end)
    end,
    most = 1,
  },
  reports = {
    run = function()
      with_place(reports.pick)
    end,
    most = 0,
  },
  quickfix = { run = quickfix, most = 1 },
  trace = { run = findings.trace, most = 0 },
  dismiss = { run = dismiss, most = math.huge },
  center = { run = center, most = 0 },
  restart = { run = server.restart, most = 0 },
}

function M.run(call)
  local subcommand = M.SUBCOMMANDS[call.fargs[1]]
  if not subcommand then
    mission(call.fargs, call)
  elseif #call.fargs - 1 > subcommand.most then
    server.complain(("Too many arguments for %s. See :help :Sergeant"):format(call.fargs[1]))
  else
    subcommand.run(vim.list_slice(call.fargs, 2), call)
  end
end

return M
