---@meta
--- The parts of the daemon's messages that the plugin reads. `proto/schema.json` defines them.

---@alias debrief.Mode 'authored'|'workspace'
---@alias debrief.Source 'git'|'snapshot'|'workspace'
---@alias debrief.Confidence 'exact'|'inferred'|'suspect'|'missing'
---@alias debrief.Level 'note'|'warning'

---@class debrief.Error
---@field kind string
---@field cause string
---@field hint? string
---@field details? string[]

---@class debrief.Warning
---@field code string
---@field level debrief.Level
---@field message string

---@class debrief.Range
---@field startLine integer
---@field endLine integer

---@class debrief.TraceInfo
---@field name string
---@field path string
---@field title string
---@field steps integer
---@field state 'snapshot'|'pinned'|'partlyPinned'
---@field commit? string
---@field unread boolean
---@field suspect integer
---@field missing integer
---@field comments integer
---@field warnings debrief.Warning[]

---@class debrief.TraceList
---@field workspace string
---@field traces debrief.TraceInfo[]

---@class debrief.TraceChanged
---@field workspace string
---@field path string
---@field change 'added'|'changed'|'removed'
---@field info? debrief.TraceInfo

---@class debrief.ReviewChanged
---@field workspace string
---@field part 'marks'|'threads'|'files'

---@class debrief.ReviewProgress
---@field lines integer
---@field unreadLines integer
---@field explainedLines integer

---@class debrief.Round
---@field state? string
---@field drafts integer
---@field summary string

---@class debrief.Excerpt
---@field path string
---@field range? debrief.Range
---@field lines string[]
---@field confidence debrief.Confidence
---@field warnings debrief.Warning[]

---@class debrief.Thread
---@field thread string
---@field name string
---@field title string
---@field done boolean
---@field state string
---@field messages { author: 'agent'|'reviewer', text: string }[]
---@field code? debrief.Excerpt
---@field now? debrief.Excerpt

---@class debrief.StepState
---@field source debrief.Source
---@field confidence debrief.Confidence
---@field commit? string
---@field partial boolean
---@field since? debrief.Warning
---@field warnings debrief.Warning[]

---@class debrief.Step
---@field index integer
---@field id string
---@field identity string
---@field label string
---@field stop boolean
---@field type string
---@field depth integer
---@field title string
---@field text string
---@field pointers { line: integer, offset: integer }[]
---@field path? string
---@field range? debrief.Range
---@field comment? string
---@field threads debrief.Thread[]
---@field risks { category: string, label: string }[]
---@field state? debrief.StepState

---@class debrief.Trace
---@field workspace string
---@field info debrief.TraceInfo
---@field summary? string
---@field steps debrief.Step[]
---@field sections { title: string, start: integer, end?: integer }[]
---@field problems { file: string, line: integer, message: string }[]

---@class debrief.Text
---@field source debrief.Source
---@field confidence debrief.Confidence
---@field uri string
---@field path string
---@field content string
---@field partial boolean
---@field known debrief.Range[]

---@class debrief.Resolved: debrief.Text, debrief.StepState
---@field origin string
---@field range? debrief.Range

---@class debrief.DiffSide: debrief.Text
---@field label string
---@field exists boolean

---@class debrief.FileDiff
---@field left debrief.DiffSide
---@field right debrief.DiffSide
---@field hunks table[]
---@field warnings debrief.Warning[]

---@class debrief.PreviewedStep
---@field id string
---@field label string
---@field action 'follow'|'embed'|'skip'
---@field message string
---@field published { line: integer, text: string }[]

---@class debrief.PinPreview
---@field name string
---@field commit string
---@field matching integer
---@field steps debrief.PreviewedStep[]
---@field uncommitted string[]
---@field question? string
---@field pin table

---@class debrief.Pinned
---@field name string
---@field commit string
---@field skipped { step?: string, message: string }[]
---@field files string[]
---@field addOptions string[]
---@field warnings debrief.Warning[]

---@class debrief.Candidate
---@field to string
---@field label string
---@field range? debrief.Range
---@field lines string[]

---@class debrief.StepCandidates
---@field id string
---@field path string
---@field warnings debrief.Warning[]
---@field candidates debrief.Candidate[]

---@class debrief.Rebound
---@field steps debrief.StepCandidates[]
---@field remaining debrief.StepCandidates[]
