-- Arguments: the manual's configuration, and the server to run.
dofile(arg[1])
vim.lsp.config("sergeant", { cmd = { arg[2] } })

local messages = {}
vim.lsp.handlers["window/showMessage"] = function(_, params)
  table.insert(messages, params.message)
end

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "never saw " .. what .. ": " .. vim.inspect(messages))
end

local function wait_for_message(text)
  wait_for(text, function()
    return (messages[#messages] or ""):find(text, 1, true) ~= nil
  end)
end

local function apply(filter)
  vim.lsp.buf.code_action({ apply = true, filter = filter })
end

vim.cmd("filetype on | edit web.py")
local web = vim.api.nvim_get_current_buf()
wait_for("the server", function()
  return #vim.lsp.get_clients({ bufnr = web, name = "sergeant" }) == 1
end)

vim.api.nvim_buf_set_lines(web, 9, 10, true, { '    orders_of(request.args["customer"])' })
wait_for("the finding at the call", function()
  return #vim.diagnostic.get(web) == 1
end)
local call = vim.diagnostic.get(web)[1]
assert(call.code == "sql-injection" and call.lnum == 9, vim.inspect(call))
local trace = call.user_data.lsp.relatedInformation
assert(trace[#trace].location.uri:match("store%.py$"), vim.inspect(trace))

vim.cmd("Sergeant repository")
wait_for_message("repository mission: BLOCK")

vim.cmd("Sergeant changes base=nowhere")
wait_for_message("changes mission: failed")

vim.api.nvim_win_set_cursor(0, { call.lnum + 1, call.col })
apply(function(action)
  return action.isPreferred == true
end)
local store = vim.fn.bufadd("store.py")
wait_for("the fix", function()
  return vim.bo[store].modified and #vim.diagnostic.get() == 0
end)

apply(function(action)
  return action.title == "Sergeant: Review this file"
end)
wait_for_message("file mission: PASS")

vim.api.nvim_buf_call(store, function()
  vim.cmd("write")
end)
