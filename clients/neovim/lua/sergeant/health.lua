local M = {}

local function check_program(command)
  local advice = require("sergeant.server").INSTALL_ADVICE
  if type(command) ~= "table" then
    return vim.health.info("`cmd` is a function, so the program was not tried")
  elseif vim.fn.executable(command[1]) == 0 then
    return vim.health.error(command[1] .. " was not found", advice)
  end
  local started, process = pcall(vim.system, vim.list_extend(vim.deepcopy(command), { "--version" }))
  local done = started and process:wait(15000) or { stderr = tostring(process) }
  if done.code == 0 then
    vim.health.ok(("%s, at %s"):format(vim.trim(done.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(("%s does not run: %s"):format(command[1], vim.trim(done.stderr)), advice)
  end
end

function M.check()
  vim.health.start("Sergeant")
  local oldest = require("sergeant").OLDEST_NEOVIM
  if vim.fn.has("nvim-" .. oldest) == 0 then
    return vim.health.error("Neovim " .. oldest .. " or later is needed")
  end
  check_program(vim.lsp.config.sergeant.cmd)
  if not vim.lsp.is_enabled("sergeant") then
    vim.health.warn("The server is not enabled", "Run :Sergeant restart")
  end
  local clients = require("sergeant.server").clients()
  for _, client in ipairs(clients) do
    local status = require("sergeant.status").describe(client.id) or "no verdict yet"
    vim.health.ok(("Running in %s: %s"):format(client.root_dir or "no project", status))
  end
  if #clients == 0 then
    vim.health.info("No server is running. One starts when you open a file")
  end
  vim.health.info("`:Sergeant ide` checks git, the settings, the model's route and each language")
  vim.health.info("The server's errors are in " .. vim.lsp.log.get_filename())
end

return M
