/** Why the server refuses a request. */
export const requests = {
  // Access
  "the token is wrong: set PIER_TOKEN to the server's": "令牌有误",
  "sign in with the link that pier printed{0}": "请先登录",
  "this device was signed out{0}": "此设备已退出登录，请重新配对",
  "pier does not take requests from other sites": "pier 不接受来自其他网站的请求",
  "pier does not answer for the host {0}: start it with --public-url to serve it under that name":
    "pier 不响应主机名 {0}。如需使用该名称，请用 --public-url 启动",
  "pier does not take requests from {0}: start it with --public-url if that is its own address":
    "pier 不接受来自 {0} 的请求。如果这是它自己的地址，请用 --public-url 启动",

  // The server itself
  "pier is shutting down or handing this session over; try again": "pier 正在关闭或移交此会话，请重试",
  "this node is shutting down": "此节点正在关闭",
  "pier is stopping": "pier 正在停止",
  "this pier no longer owns the session": "此会话已由另一个 pier 接管",
  "the session's owner answered {0}": "会话所在的节点返回了 {0}",
  "no node answers for this session{0}": "没有节点响应此会话{0}",
  ": its owner at {0} cannot be reached": "：无法连接到它所在的节点 {0}",
  ": its owner at {0} stopped answering": "：它所在的节点 {0} 不再响应",
  "the node at {0} stopped answering, and may have done what was asked{1}": "节点 {0} 不再响应，操作可能已经完成",
  "storage failed{0}": "存储出错{0}",
  "the database did not answer in time": "数据库未及时响应",
  "the database file is damaged: {0}":
    "数据库文件已损坏。请停止 pier，在空的数据文件夹中放入备份（命名为 pier.db）后重新启动",
  "the database file or its log was deleted, moved or replaced while pier ran{0}":
    "数据库文件或其日志在运行期间被删除、移动或替换，无法保存任何内容。请将它移回原处，或用备份重新启动 pier",
  "pi is not available{0}": "pi 不可用{0}",
  "every worker is busy": "所有工作进程都在忙",
  "every worker is busy, or pi is slow to start; try again": "所有工作进程都在忙，或 pi 启动较慢，请重试",
  "pi has no model: log in first": "pi 没有可用的模型，请先登录服务商",
  "pi needs Node {0} or later: install it from {1} and put it on PATH":
    "pi 需要 Node {0} 或更高版本。请从 {1} 安装，并加入 PATH",
  "npm is not on PATH: install it, or install pi yourself": "PATH 中没有 npm。请安装它，或自行安装 pi",
  "Installing {0} into {1}. This happens once.": "正在把 {0} 安装到 {1}，只需安装一次。",

  // Sessions
  "there is no such session": "会话不存在",
  "the session is archived; reopen it to go on": "会话已归档，恢复后才能继续",
  "this session has no messages yet, so there is nothing to fork": "此会话还没有消息，无法创建分支",
  "one of pi's extensions refused the fork": "pi 的某个扩展拒绝了创建分支",
  "the transcript has no such message": "对话中没有这条消息",
  "the session is at work; pause or stop it before you move it": "会话正在工作，请先暂停或停止，再移动",
  "the session has just begun to work; try again": "会话刚开始工作，请重试",
  "only a worktree has a base": "只有工作树才有起点",
  "path must be absolute": "请填写完整路径，以 / 或 ~ 开头",
  "the folder must be an absolute path, and {0} is not": "文件夹须为完整路径，{0} 不是",
  "{0} is not an absolute path": "{0} 不是完整路径",
  "pi has no {0} to choose; log in with `pier pi`, then /login": "pi 没有可选的{0}，请先登录服务商",
  "{0} is not exactly one {1}; choose from {2}": "{0} 不是唯一确定的{1}，请从以下选择：{2}",
  "name a {0}: {1}": "请指定{0}：{1}",
  "thinking level": "思考强度",
  model: "模型",
  "rule {0} lacks its closing parenthesis": "规则 {0} 缺少右括号",
  "rule {0} is empty": "规则 {0} 是空的",
  "rule {0} ends in a backslash that escapes nothing": "规则 {0} 以多余的反斜杠结尾",
  "rule {0} has an unclosed bracket or brace": "规则 {0} 的方括号或花括号没有闭合",
  "rule {0}: {1}(…) can only be used under allow": "规则 {0}：{1}(…) 只能用于允许规则",
  "rule {0}: {1}(…) is not a kind of rule{2}":
    "规则 {0}：没有 {1}(…) 这种规则。请使用 read(…)、write(…)、tool(…)、env(…)、exactly(…)，或 git push* 这样的命令通配",

  // Messages and their files
  "the message is empty": "消息是空的",
  "/{0} would take the lines after it as its own: send them separately, or end a line that goes on with a backslash":
    "/{0} 会把后面的行当作自己的内容：请分开发送，或在未完的行末加上反斜杠",
  "a row needs text or an image": "条目需要有文字或图片",
  "a message may have at most {0} images and attachments": "一条消息最多带 {0} 个图片和附件",
  "attachmentIds[{0}] is unknown or has expired: upload the file again": "有附件已过期，请移除后重新添加",
  "the body did not arrive whole: {0}": "内容未能完整送达：{0}",
  "the image is damaged": "图片已损坏",
  "{0}: its bytes are not {1}": "{0}：内容不是 {1}",
  "the image is not a PNG, JPEG, GIF, WebP or BMP": "图片不是 PNG、JPEG、GIF、WebP 或 BMP 格式",
  "the image has {0}×{1} pixels, and may have from one to {2} million": "图片为 {0}×{1} 像素，上限是 {2} 百万像素",
  "the image would take {0} MiB to decode, past the limit of {1} MiB: scale it down":
    "解码此图片需要 {0} MiB，超过 {1} MiB 的上限，请缩小后再试",
  "the image has more than {0} scans": "图片的扫描次数超过 {0}",
  "{0} has {1} bytes of text, past the limit of {2} MiB a row": "{0}有 {1} 字节文字，超过每条 {2} MiB 的上限",
  "the row": "此条目",
  "the joined row": "合并后的条目",
  "an attachment": "一个附件",
  "an image": "一张图片",
  "a request": "一个请求",
  "one input to a terminal": "终端的一次输入",
  "a row, or any other text,": "一个条目或一段文字",
  "the attachments of one message": "一条消息的附件",

  // The queue
  "the queue is closed": "队列已关闭",
  "a queue holds at most {0} MiB of text; let some rows run, or remove some":
    "队列最多容纳 {0} MiB 文字，请先运行或移除一些条目",
  "a queue holds at most {0} MiB of images; let some rows run, or remove some":
    "队列最多容纳 {0} MiB 图片，请先运行或移除一些条目",
  "an edit of row {0} is already open: use edit-select, or save or cancel it":
    "队列正在编辑中（可能在另一个标签页），请先保存或取消",
  "an edit is open{0}": "队列正在编辑中（可能在另一个标签页），请先保存或取消",
  "no edit is open: {0}": "这次编辑已结束，请重新打开该条目",
  "the queue has no row {0}; it may have been delivered or removed": "该条目已不在队列中",
  "the history has no row {0}": "历史中没有该条目",
  "row {0} is in flight and cannot be changed": "该条目已开始运行，无法修改",
  "row {0} was changed meanwhile: look at it again": "该条目刚被改动，请重新查看",
  "row {0} cannot pass a row in flight": "不能移到已开始运行的条目之前",
  "index {0} is past the end of the queue{1}": "队列刚刚有变化，请重试",
  "revision conflict: {0}": "队列刚刚有变化，请重试",
  "a row may already have been delivered: {0}": "有条目可能已经运行过，请先移除它或继续",
  "{0} may already have run: remove it before you skip, or resume to run it again":
    "{0} 可能已经运行过。请先移除它再跳过，或继续以重新运行",
  "nothing to cancel: {0}": "等待已经结束",
  "the conversation is being compacted; use pause, or try again afterwards": "正在压缩对话，请稍后重试",
  "the change could not be saved; the queue is paused and holds it in memory: {0}":
    "更改未能保存，队列已暂停，更改暂存在内存中：{0}",
  "the change is not saved yet: {0}": "更改尚未保存：{0}",
  "the outcome is unknown": "结果未知",
  "it was interrupted": "被中断了",
  "the wait was interrupted": "等待被中断了",
  "the row went back to the queue": "条目已回到队列",
  "no acknowledgement came for it": "没有收到确认",
  "pi took the message but did not store it": "pi 收到了消息，但没有保存",

  // Command rows
  "name a command, as in /{0} make test": "请写上命令，例如 /{0} make test",
  "--tries takes a number from 0 to {0}, not {1}": "--tries 须为 0 到 {0} 的数字，不能是 {1}",
  "{0} is no command: /until takes one --tries N, and no other flag": "{0} 不是命令：/until 只接受一个 --tries N",
  "pier has no command /{0}": "pier 没有 /{0} 命令",
  "/{0} takes nothing after it; put the rest in a row of its own": "/{0} 后面不能有内容，请把其余部分另起一条",
  "/{0} is not supported here": "这里不支持 /{0}",
  "/{0} is ambiguous, because your pi has a command of that name: write /pier:{1} or /pi:{2}":
    "你的 pi 也有名为 /{0} 的命令，请写成 /pier:{1} 或 /pi:{2}",
  "write /keep-going, or /keep-going off": "请写成 /keep-going 或 /keep-going off",
  "A task that cannot be finished is set aside, until /keep-going off or the end of the queue.":
    "无法完成的任务将被暂存，直到 /keep-going off 或队列结束。",
  "Commit what the rows have changed, and nothing of yours": "提交各条目的更改，不包含你自己的更改",
  "{0} is not a length of time; write 90s, 30m, 1h30m or until 02:00":
    "{0} 不是时长，请写成 90s、30m、1h30m 或 until 02:00",
  "{0} names no time of day; write until 02:00, until 2am or until midnight":
    "{0} 不是时刻，请写成 until 02:00、until 2am 或 until midnight",
  "the next {0} is {1} away, which is longer than the limit of {2} (deadlines.waitMs)":
    "距下一个 {0} 还有 {1}，超过 {2} 的上限（deadlines.waitMs）",
  "{0} is longer than the limit of {1} (deadlines.waitMs)": "{0} 超过 {1} 的上限（deadlines.waitMs）",
  "the wait reached its limit of {0}": "等待已达到 {0} 的上限",
  "no result within {0}": "{0} 内没有结果",
  "exit status {0}": "退出码 {0}",
  "a session cannot wait for itself": "会话不能等待自己",
  "{0} is parked; resume or archive it first": "{0} 已暂停，请先继续或归档它",
  "{0} is waiting for this session, so neither would ever go on": "{0} 正在等待此会话，两者会永远互相等待",
  "no session has the id or title {0}": "没有 ID 或标题为 {0} 的会话",
  "{0} fits both {1} and {2}; use an id": "{0} 同时匹配 {1} 和 {2}，请改用 ID",

  // The inbox
  "that dialog is not open: {0}": "这个问题已被回答，或已超时",
  "this question takes an answer": "此问题需要一个回答",
  "this has left the inbox: it was dismissed, or the agent has made the call again since":
    "它已不在收件箱中：已被忽略，或 pi 之后重新发起了该调用",
  "this session's trace has no entry {0}": "此会话没有这条记录",
  "only a call that was asked about and denied can be retried; change the mode or the rules for this one":
    "只有经询问后被拒绝的调用才能重试。对于这一个，请更改模式或规则",
  "a new conversation has begun since, which knows nothing of this question: dismiss it":
    "之后已开始新对话，它不知道这个问题，请忽略",
  "a plan is waiting for your answer, and until then no row can change anything{0}":
    "有计划在等你答复，在此之前任何条目都不能做修改。请在收件箱中批准或忽略它，或更改模式",
  "its task is set aside, so the folder lacks that work: {0}": "它的任务已被暂存。请先恢复该任务，或忽略此项",
  "nobody has allowed this call: retry it from the inbox": "此调用尚未获得允许，请从收件箱重试",
  "only the agent can make this {0} call: dismiss it, ask the agent for it again, and allow it then":
    "只有 pi 能发起此 {0} 调用。请忽略它，让 pi 重新发起后再允许",
  "it cannot run in {0} mode: {1}": "它不能在{0}模式下运行：{1}",
  "this yes cannot be remembered, but you can still allow it once: {0}": "无法记住这次允许，但仍可允许一次：{0}",

  // Plans and schedules
  "the plan is empty": "计划是空的",
  "a plan may hold at most {0} million lines": "计划最多 {0} 百万行",
  "a plan may hold at most {0} rows": "计划最多 {0} 个条目",
  "{0}, with those that its options add": "{0}（含选项添加的）",
  "a plan may hold at most {0} MiB{1}": "计划最多 {0} MiB（随每个任务发送的上下文也计入）",
  "line {0} is not UTF-8 text: save the plan as plain text in UTF-8":
    "第 {0} 行不是 UTF-8 文本，请将计划另存为 UTF-8 纯文本",
  "line {0} is not valid JSON: {1}": "第 {0} 行不是有效的 JSON：{1}",
  "the JSON has no list of stories: put them in userStories, stories or tasks":
    "JSON 中没有故事列表，请放在 userStories、stories 或 tasks 中",
  "row {0} is too long: a row may hold at most {1} MiB": "第 {0} 条过长，每条最多 {1} MiB",
  "row {0}: there is no command, template or skill /{1}. To send it as text, put another word first":
    "第 {0} 条：没有名为 /{1} 的命令、模板或技能。如要作为文字发送，请在前面加一个词",
  "row {0}: there is no command, template or skill /{1}. pi skips this folder's own until it is trusted{2}":
    "第 {0} 条：没有名为 /{1} 的命令、模板或技能。信任此文件夹之前，pi 会跳过其中的内容",
  "row {0}: {1}": "第 {0} 条：{1}",
  "{0} (did you mean /{1}?)": "{0}（是不是 /{1}？）",
  "verify needs a command": "请填写检查命令",
  "verify may hold at most {0} bytes": "检查命令最多 {0} 字节",
  "tries needs verify, the check to try again": "修复需要一个检查命令，请先填写",
  "tries must be from 0 to {0}": "修复次数须在 0 到 {0} 之间",
  "the schedule was {0}": "该定时任务已不存在",
  "the stored plan is damaged: {0}": "保存的计划已损坏：{0}",
  "the stored schedule is damaged: {0}": "保存的定时任务已损坏：{0}",
  "this machine's time zone has no name: give one, such as Europe/Paris":
    "本机的时区没有名称，请填写一个，例如 Asia/Shanghai",
  "{0} may hold at most {1}": "{0}最多 {1}",
};

/** The words of the system, and of the library that checks a request. */
export const foreign = {
  "open {0}: no such file or directory": "{0} 不存在",
  "open {0}: not a directory": "{0} 不是文件夹",
  "open {0}: permission denied": "pier 无权读取 {0}",
  "{0}: expected length >= 1": "“{0}”不能为空",
  "{0}: expected length <= {1}": "“{0}”最多 {1} 个字符",
  "{0}: expected number >= {1}": "“{0}”不能小于 {1}",
  "{0}: expected number <= {1}": "“{0}”不能大于 {1}",
  "context deadline exceeded": "操作超时",
  ": {0}": "：{0}",
};
