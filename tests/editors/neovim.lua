-- Scenarios for test_neovim.py, which names one in $SCENARIO.
local scenarios, messages, choices, requests = {}, {}, {}, {}

function vim.notify(message)
  table.insert(messages, message)
end

function vim.ui.select(items, options, on_choice)
  local wanted = table.remove(choices, 1)
  for index, item in ipairs(items) do
    if options.format_item(item):find(wanted, 1, true) then
      return on_choice(item, index)
    end
  end
  error("no choice has " .. wanted .. ": " .. vim.inspect(vim.tbl_map(options.format_item, items)))
end

-- Headless, Neovim's own handlers would print and wait for a key.
vim.lsp.handlers["window/showMessage"] = function(_, params)
  vim.notify(params.message)
end
vim.lsp.handlers["window/showMessageRequest"] = function(_, params)
  local chosen
  local function title(action)
    return action.title
  end
  vim.ui.select(params.actions, { format_item = title }, function(action)
    chosen = action
  end)
  return chosen
end

local function same(seen, expected)
  assert(vim.deep_equal(seen, expected), vim.inspect(seen) .. " is not " .. vim.inspect(expected))
end

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "never saw " .. what)
end

local function hear(text)
  wait_for(text, function()
    return table.concat(messages, "\n"):find(text, 1, true) ~= nil
  end)
  messages = {}
end

local function statusline()
  return vim.api.nvim_eval_statusline(vim.o.statusline, { maxwidth = 200 }).str:match("Sergeant.*")
end

local function wait_for_status(pattern)
  wait_for(pattern, function()
    return (statusline() or ""):match(pattern) ~= nil
  end)
end

local function open(name)
  vim.cmd.edit({ name, magic = { file = false, bar = false } })
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "sergeant" }) == 1
  end)
  return vim.api.nvim_get_current_buf()
end

local function spy_on_requests()
  local client = vim.lsp.get_clients({ name = "sergeant" })[1]
  local request = client.request
  function client:request(method, params, ...)
    if params.command == "sergeant.mission.start" then
      table.insert(requests, params.arguments[1])
    end
    return request(self, method, params, ...)
  end
end

local function listed()
  return vim.tbl_map(function(item)
    local name = vim.fs.basename(vim.fn.bufname(item.bufnr))
    return ("%s:%d %s"):format(name, item.lnum, item.text:match("^[%l-]+%f[:]") or "step")
  end, vim.fn.getqflist())
end

local function wait_for_list(title, items)
  wait_for(title, function()
    return vim.fn.getqflist({ title = true }).title == "Sergeant: " .. title
  end)
  same(listed(), items)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

local function wait_for_report(text)
  wait_for("a report with " .. text, function()
    local buffer = vim.fn.bufnr("sergeant://report")
    return buffer > 0 and text_of(buffer):find(text, 1, true) ~= nil
  end)
end

local function from_cursor()
  return vim.api.nvim_get_current_line():sub(vim.fn.col("."))
end

local function type_an_injection()
  local web = open("web.py")
  vim.api.nvim_buf_set_lines(web, 9, 10, true, { '    orders_of(request.args["customer"])' })
  wait_for("the finding at the call", function()
    return #vim.diagnostic.get(web) == 1
  end)
  vim.api.nvim_win_set_cursor(0, { 10, vim.diagnostic.get(web)[1].col })
  return web
end

function scenarios.no_plugin()
  local function apply(key, value)
    local function filter(action)
      return action[key] == value
    end
    vim.lsp.buf.code_action({ apply = true, filter = filter })
  end
  local web = type_an_injection()
  same(vim.diagnostic.get(web)[1].code, "sql-injection")

  apply("title", "Sergeant: Review the repository")
  hear("repository mission: BLOCK")
  wait_for("the report", function()
    return vim.fn.bufwinid("*.md") > 0
  end)
  same(vim.api.nvim_get_current_buf(), web)

  apply("isPreferred", true)
  local store = vim.fn.bufadd("store.py")
  wait_for("the fix", function()
    return vim.bo[store].modified and #vim.diagnostic.get() == 0
  end)
  apply("title", "Sergeant: Review this file")
  hear("file mission: PASS")
  vim.api.nvim_buf_call(store, function()
    vim.cmd("write")
  end)
end

function scenarios.findings()
  same(statusline(), nil)
  open("orders.py")
  vim.cmd("Sergeant trace")
  hear("There is no finding on this line.")
  local web = type_an_injection()
  wait_for_status("^Sergeant: BLOCK %(1 high, 1 medium%)$")
  wait_for("the sink", function()
    return #vim.diagnostic.get() == 3
  end)
  local all = { "store.py:6 sql-injection", "web.py:10 sql-injection", "orders.py:4 swallowed-error" }

  vim.cmd("Sergeant quickfix")
  wait_for_list("findings", all)
  vim.cmd("1")
  vim.cmd("Sergeant trace")
  local steps = listed()
  same({ steps[1], steps[#steps] }, { "web.py:10 step", "store.py:6 step" })
  vim.cmd("cfirst")
  assert(vim.startswith(from_cursor(), "request.args"), from_cursor())
  vim.cmd("colder")
  same(listed(), all)

  -- A report counts columns in characters, and the sink follows an emoji.
  vim.cmd("Sergeant repository")
  wait_for_list("repository mission, BLOCK", { all[1], all[3] })
  same(vim.api.nvim_get_current_buf(), web)
  vim.cmd("cfirst")
  assert(vim.startswith(from_cursor(), "rows.execute("), from_cursor())

  vim.cmd("copen | 2")
  vim.cmd("Sergeant trace")
  hear("This finding has no trace.")
  function vim.ui.input(_, on_confirm)
    on_confirm(nil)
  end
  vim.cmd("Sergeant dismiss")
  vim.cmd([[Sergeant dismiss 100% safe | echo "<cword>" `ok` \ #]])
  vim.cmd("wincmd p")
  wait_for_status("^Sergeant: BLOCK %(1 high%)$")

  function vim.ui.input(_, on_confirm)
    on_confirm("")
  end
  vim.cmd("Sergeant dismiss")
  wait_for_status("^Sergeant: PASS$")
  vim.cmd("Sergeant quickfix")
  hear("There are no findings on show.")
end

function scenarios.encodings()
  vim.cmd("Sergeant repository")
  wait_for_list("repository mission, BLOCK", {
    "crlf.py:1 code-injection",
    "utf-16.py:1 code-injection",
    "utf-8-sig.py:1 code-injection",
  })
  vim.cmd("Sergeant ide")
  wait_for_report("Check this installation")
  for entry = 1, 3 do
    vim.cmd("cc " .. entry)
    assert(vim.startswith(from_cursor(), "eval("), from_cursor())
  end
end

function scenarios.missions()
  local awkward = vim.env.AWKWARD
  local shell, swallowed = awkward .. ":8 command-injection", awkward .. ":14 swallowed-error"
  local function run(line, title, items)
    vim.fn.setqflist({}, "f")
    vim.cmd(line)
    wait_for_list(title, items)
  end
  local function refused(line, message)
    vim.cmd(line)
    hear(message)
  end

  refused("Sergeant file", "needs an open file")
  run("Sergeant changes base=main", "changes mission, BLOCK", { shell, swallowed })
  open(awkward)
  same(#vim.lsp.get_clients(), 1)
  spy_on_requests()
  vim.cmd("normal! 11GVG\27")
  run("'<,'>Sergeant", "file mission, NEEDS WORK", { swallowed })

  open("db.py")
  local line = "Sergeant changes officers=errors files=" .. vim.fn.escape(awkward, " ")
  run(line .. [[ instruction=a  "b" | c\ base=%]], "changes mission, NEEDS WORK", { swallowed })
  same(requests[#requests].instruction, [[a  "b" | c\ base=%]])

  local tree = { shell, "db.py:6 sql-injection", swallowed }
  choices = { "api: Review the %{API}" }
  run("Sergeant", "api mission, BLOCK", tree)
  run("Sergeant mission report", "report mission, BLOCK", tree)

  local pull = { "ping.py:8 command-injection" }
  run("Sergeant pull-request o/r#7", "pull-request mission, BLOCK", pull)
  choices = { "#7 Add ping" }
  run("Sergeant pull-request", "pull-request mission, BLOCK", pull)

  vim.cmd("Sergeant changes staged")
  wait_for_list("changes mission, PASS", {})

  vim.cmd("Sergeant battle clones=. nodownload")
  wait_for_report("real history")
  local battle = requests[#requests]
  same({ battle.clones, battle.download }, { { vim.uri_from_fname(vim.fn.getcwd()) }, false })

  refused("Sergeant changes base=nowhere", "changes mission: failed")
  refused("Sergeant nonsense", "There is no mission 'nonsense'")
  refused("Sergeant changes colour=red", "An argument is not known")
  refused("Sergeant changes base=", "base= needs a value")
  refused("Sergeant changes base=a base=b", "base= is given twice")
  refused("1,2Sergeant repository", "needs the file mission")
  refused("Sergeant cancel now", "Too many arguments")
end

function scenarios.completion()
  local function offers(line, expected)
    same(vim.fn.getcompletion(line, "cmdline"), expected)
  end
  offers("Sergeant a", { "architecture", "api" })
  offers("1,2Serg re", { "repository", "release", "report", "reports", "restart" })
  offers("Sergeant mission rep", { "repository", "report" })
  offers("Sergeant changes b", { "base=" })
  offers("Sergeant repository b", {})
  offers("Sergeant release ", { "base=", "evidence=", "instruction=" })
  offers("Sergeant full officers=bugs,p", { "officers=bugs,performance", "officers=bugs,polish" })
  offers("Sergeant changes files=su", { [[files=sub\ folder/]] })
  offers([[Sergeant changes files=sub\ folder/]], { [[files=sub\ folder/a\ b.py]] })
  offers([[Sergeant changes files=`touch\ ran`]], {})
  offers("Sergeant changes instruction=be b", {})
  offers("Sergeant report ", { "latest", "previous" })
  offers("Sergeant cancel ", {})
end

function scenarios.housekeeping()
  local views = open("views.py")
  same(vim.lsp.get_clients()[1].server_capabilities.codeLensProvider, nil)
  vim.cmd("Sergeant cancel")
  hear("No mission is running.")
  vim.cmd("Sergeant reports")
  hear("There is no report yet")

  vim.fn.writefile({}, vim.env.LATCH)
  vim.cmd("Sergeant repository")
  wait_for_status("^Sergeant: repository mission %(.+%)$")
  vim.cmd("Sergeant file")
  hear("repository mission")
  vim.cmd("Sergeant cancel")
  hear("repository mission: cancelled")
  wait_for_status("^Sergeant: BLOCK")
  os.remove(vim.env.LATCH)

  local steps = {}
  vim.api.nvim_create_autocmd("User", {
    pattern = "SergeantStatus",
    callback = function()
      table.insert(steps, statusline())
    end,
  })
  vim.cmd("Sergeant repository")
  wait_for_list("repository mission, BLOCK", { "db.py:6 sql-injection" })
  assert(table.concat(steps, "\n"):match("mission %(.-: %d+ of %d+%)"), vim.inspect(steps))
  same(vim.fn.bufnr("sergeant://report"), -1)

  vim.cmd("Sergeant standards")
  wait_for_report("engineering standard")
  same(vim.api.nvim_get_current_buf(), views)
  choices = { "repository: BLOCK" }
  vim.cmd("Sergeant reports")
  wait_for_report("Review the repository")
  same({ vim.bo.filetype, vim.bo.modeline, #vim.lsp.get_clients() }, { "markdown", false, 1 })
  vim.cmd("Sergeant report")
  wait_for_report("engineering standard")
  vim.cmd("Sergeant quickfix previous")
  wait_for_list("repository mission, BLOCK", { "db.py:6 sql-injection" })
  same(#vim.fn.getcompletion("Sergeant report 2", "cmdline"), 2)

  local browsed
  function vim.ui.open(url)
    browsed = url
  end
  vim.cmd("Sergeant center")
  hear("The Command Center is at")
  assert(browsed:match("^http://127%.0%.0%.1:%d+/%?token="), browsed)

  vim.api.nvim_set_current_win(vim.fn.bufwinid(views))
  local before = vim.lsp.get_clients()[1].id
  vim.cmd("Sergeant restart")
  hear("Restarted.")
  wait_for_status("^Sergeant: BLOCK %(1 high%)$")
  local after = vim.lsp.get_clients()
  assert(#after == 1 and after[1].id ~= before)
  wait_for("each finding, once", function()
    return #vim.diagnostic.get(views) == 1 and #vim.diagnostic.get() == 2
  end)
end

local function health()
  vim.cmd("checkhealth sergeant")
  wait_for("the check", function()
    return text_of(0):find("The server's errors are in", 1, true) ~= nil
  end)
  return text_of(0)
end

function scenarios.missing_program()
  vim.cmd("edit views.py")
  vim.cmd("Sergeant changes")
  hear("sergeant-lsp was not found")
  same(vim.fn.getcompletion("Sergeant c", "cmdline"), { "cancel", "center" })
  assert(health():match("ERROR sergeant%-lsp was not found"), text_of(0))
end

function scenarios.health()
  open("views.py")
  wait_for_status("BLOCK")
  local said = health()
  assert(said:match("OK sergeant%-lsp %d[^\n]*/src/sergeant/%.venv/bin/"), said)
  assert(said:match("OK Running in [^\n]*project: BLOCK") and not said:match("ERROR"), said)
end

function scenarios.help()
  local folder = vim.fs.dirname(vim.api.nvim_get_runtime_file("doc/sergeant.txt", false)[1])
  vim.cmd.helptags(vim.fn.fnameescape(folder))
  for name in pairs(require("sergeant.command").SUBCOMMANDS) do
    vim.cmd.help(":Sergeant-" .. name)
    assert(vim.fn.getline("."):find("*:Sergeant-" .. name .. "*", 1, true), name)
  end
  for link in text_of(0):gmatch("%s|(%S+)|") do
    assert(vim.list_contains(vim.fn.getcompletion(link, "help"), link), link)
  end
  vim.wait(0)
  same(#require("sergeant.server").clients(), 0)
end

vim.api.nvim_create_autocmd("VimEnter", {
  nested = true,
  callback = function()
    local passed, failure = xpcall(scenarios[vim.env.SCENARIO], debug.traceback)
    local raised = vim.fn.execute("messages"):match("[^\n]*stack traceback.*")
    if passed and not raised then
      io.stdout:write("passed")
      vim.cmd("qall!")
    end
    io.stderr:write(("%s\n%s\n"):format(failure or raised, vim.inspect(messages)))
    vim.cmd("cquit")
  end,
})
