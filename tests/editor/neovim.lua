-- Drives `spondeo lsp` from Neovim, in a folder of its own, with the set-up that the manual gives.

local function same(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. ' is not ' .. vim.inspect(wanted))
end

local function has(text, part)
  assert(text:find(part, 1, true), vim.inspect(text) .. ' lacks ' .. part)
end

local function client()
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

local function eventually(what, holds)
  assert(vim.wait(60000, holds, 10), 'never: ' .. what .. ', with ' .. vim.inspect(vim.diagnostic.get(0)))
end

local function open(name)
  vim.cmd.edit(name)
  eventually('the server attaches', function() return client() and client().initialized end)
end

local function set(lines)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
end

local function text()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

-- Puts the cursor on the first character of `part`, and asks about that place.
local function ask(method, line, part, more)
  vim.api.nvim_win_set_cursor(0, { line, assert(text()[line]:find(part, 1, true)) - 1 })
  local params = vim.tbl_extend('force', vim.lsp.util.make_position_params(0, client().offset_encoding), more or {})
  local answer = assert(client():request_sync('textDocument/' .. method, params, 60000, 0))
  return answer.result, answer.err
end

local function codes(wanted)
  eventually(table.concat(wanted, ', '), function()
    return vim.deep_equal(vim.tbl_map(function(it) return it.code end, vim.diagnostic.get(0)), wanted)
  end)
end

local function labels(items)
  return vim.tbl_map(function(item) return item.label end, items)
end

vim.o.virtualedit = 'onemore'
vim.fn.mkdir('.git')
vim.fn.writefile({ 'import pfp.', 'cheap(X) :- X = 1.' }, 'prices.dl')
vim.fn.writefile({ 'rules "prices.dl"', 'expect not budget(_, 7)' }, 'a test.conv')

-- Unsaved text, with characters of two, three and four bytes before each name.
open('prices.dl')
set({
  'import pfp.',
  '%! What Agent may spend.',
  'view budget(Agent, Amount).',
  'rich(A) :- A != "é€😀", budgte(A, N), N > 9, turn(_, A).',
})
codes({ 'undefined_relation' })
local problem = vim.diagnostic.get(0)[1]
same(text()[4]:sub(problem.col + 1, problem.end_col), 'budgte')

local fixes = ask('codeAction', 4, 'budgte', { range = problem.user_data.lsp.range, context = { diagnostics = {} } })
same(fixes[1].title, 'Replace with `budget`')
vim.lsp.util.apply_workspace_edit(fixes[1].edit, client().offset_encoding)
codes({})

has(ask('hover', 4, 'budget').contents.value, 'view budget(Agent, Amount)\n\nWhat Agent may spend.')
same(ask('definition', 4, 'budget')[1].range.start, { line = 2, character = 5 })
same(#ask('references', 4, 'budget', { context = { includeDeclaration = true } }), 3)
same(vim.tbl_map(function(it) return it.name end, ask('documentSymbol', 1, 'import')), { 'budget', 'rich' })
eventually('colours', function()
  vim.lsp.semantic_tokens.force_refresh(0)
  vim.wait(200)
  local tokens = vim.lsp.semantic_tokens.get_at_pos(0, 3, text()[4]:find('budget') - 1)
  return tokens and tokens[1] and tokens[1].type == 'function' and tokens[1].end_col - tokens[1].start_col == 6
end)

-- Renaming reaches a transcript that is not open, and refuses a built-in's name.
vim.lsp.util.apply_workspace_edit(ask('rename', 4, 'budget', { newName = 'allowance' }), client().offset_encoding)
same(text()[4], 'rich(A) :- A != "é€😀", allowance(A, N), N > 9, turn(_, A).')
same(vim.fn.getbufline('a test.conv', 2), { 'expect not allowance(_, 7)' })
has(select(2, ask('rename', 4, 'turn', { newName = 'go' })).message, 'built-in')

local built_in = ask('definition', 4, 'turn')[1]
has(vim.fn.readfile(vim.uri_to_fname(built_in.uri))[built_in.range.start.line + 1], 'view turn(')

-- Half-typed text.
vim.api.nvim_buf_set_lines(0, -1, -1, true, { 'poor(A) :- allowance(A, N), @ro ' })
codes({ 'syntax' })
has(ask('hover', 5, 'allowance').contents.value, 'What Agent may spend.')
assert(vim.list_contains(labels(ask('completion', 5, 'ro ')), 'round'))
same(ask('signatureHelp', 5, 'N)').activeParameter, 1)

set({ 'import pfp.', 'view allowance(A,B).  p("😀"):-1<2.' })
vim.lsp.buf.format({ timeout_ms = 60000 })
same(text(), { 'import pfp.', 'view allowance(A, B).', 'p("😀") :- 1 < 2.' })

-- A transcript, under the unsaved rules.
open('sale.conv')
set({ 'rules "prices.dl"', '"Zoë" -> bob: propose add(bob, "Zoë", get_time)', 'expect p("😀")', 'bob -> "Zoë": acc ' })
codes({ 'syntax' })
local whole = { start = { line = 0, character = 0 }, ['end'] = { line = 9, character = 0 } }
has(ask('inlayHint', 2, 'propose', { range = whole })[1].label, '+ bob owes "Zoë" reply(')
has(ask('hover', 2, 'propose').contents.value, '[Policy 1A]\nturn: bob')
local reply = ask('completion', 4, 'acc ')[1]
same(reply.label, 'accept add(bob, "Zoë", get_time)')
vim.api.nvim_buf_set_lines(0, 3, 4, true, { 'bob -> "Zoë": ' .. reply.label, 'expect turn(main, "Zoë")' })
codes({ 'unmet' })

local server = client()
server:stop()
eventually('the server stops', function() return server:is_stopped() end)
print('all is well')
