local M = {}

M.OLDEST_NEOVIM = "0.11.3"

--- Defines :Sergeant and enables the server. Loading the plugin calls it.
function M.setup()
  if vim.fn.has("nvim-" .. M.OLDEST_NEOVIM) == 0 then
    vim.notify("Sergeant needs Neovim " .. M.OLDEST_NEOVIM .. " or later.", vim.log.levels.ERROR)
    return
  end
  vim.api.nvim_create_user_command("Sergeant", function(call)
    require("sergeant.command").run(call)
  end, {
    desc = "Launch a mission, or see what Sergeant found",
    nargs = "*",
    range = true,
    complete = function(...)
      return require("sergeant.completion").complete(...)
    end,
  })
  vim.api.nvim_create_autocmd("LspProgress", {
    group = vim.api.nvim_create_augroup("sergeant", {}),
    callback = function(event)
      require("sergeant.status").advance(event.data.client_id, event.data.params)
    end,
  })
  vim.lsp.enable("sergeant")
end

--- The running mission, else the live verdict. It is empty where the server is not attached.
function M.statusline()
  return require("sergeant.status").line()
end

return M
