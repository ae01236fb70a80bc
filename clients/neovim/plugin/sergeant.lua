if not vim.g.loaded_sergeant then
  vim.g.loaded_sergeant = true
  require("sergeant").setup()
end
