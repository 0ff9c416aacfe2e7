import { gate } from "./zh/server-gate";
import { requests } from "./zh/server-requests";
import { work } from "./zh/server-work";

/** Simplified Chinese for what the server says, put together from the same pieces. A test finds each in its source. */
export const sentences = {
  ...gate,

  // What went wrong
  "The host restarted": "pier 重启了",
  "The session's node was lost": "会话所在的节点失联了",
  "your pi has no command, template or skill {0}": "你的 pi 没有名为 {0} 的命令、模板或技能",
  "pi, or one of its extensions, made no progress for {0} (deadlines.stallMs){1}":
    "pi 或它的某个扩展在 {0} 内毫无进展（deadlines.stallMs）{1}",
  ", and was replaced": "，已被替换",
  "Line {0} of {1} is damaged, so the model no longer sees what came before it. A fork of this session has all the rest.":
    "{1} 的第 {0} 行已损坏，模型看不到它之前的内容了。为此会话创建分支，即可保留其余全部内容。",
  "This session had the environment of the shell that started it. That is never stored, so it now has the server's. `pier run --session` gives it your shell's again.":
    "此会话原先使用启动它的 shell 的环境变量。环境变量从不保存，所以现在用的是服务器的。运行 `pier run --session` 可以重新使用你的 shell 的环境变量。",
  "The sandbox does not work on this machine, so commands run with your rights and more of them ask: {0}":
    "沙箱在这台机器上无法工作，命令将以你的权限运行，需要确认的也会更多：{0}",
  "On this machine the sandbox does not stop: {0}": "在这台机器上，沙箱无法阻止：{0}",
  "{0} and seccomp": "{0} 和 seccomp",
  "the session has no such job": "此会话没有这个后台进程",
  "there is no such file in the session's folder": "会话的文件夹中没有这个文件",
  "that path leads outside the session's folder, or through an absolute link":
    "该路径指向会话文件夹之外，或经过了指向绝对路径的链接",
  "that file may hold a secret, and is not shown: use a terminal": "该文件可能含有机密，不予显示，请使用终端",
  "that file cannot be read{0}": "无法读取该文件{0}",
  "only a regular file can be downloaded": "只能下载普通文件",
  "that terminal has ended": "该终端已结束",
  "a session can have {0} terminals, and a machine {1}: close one first":
    "每个会话最多 {0} 个终端，每台机器最多 {1} 个，请先结束一个",
  "the program in the terminal is not reading what was typed": "终端里的程序没有读取输入",
  "the shell did not start{0}": "shell 未能启动{0}",

  // Settings and logins
  "the settings were changed elsewhere meanwhile: look at them, and save again":
    "设置已在别处被修改：请先查看，再重新保存",
  "{0} must be the whole address": "{0} 必须是完整的地址",
  "{0} is read-only": "{0} 是只读的",
  "there is no such login: another has begun, or pier was restarted":
    "此次登录已不存在：另一次登录已开始，或 pier 重启了",
  "the login does not wait for this answer any more": "登录已不再等待这个回答",
  "the login was not finished within {0} (deadlines.loginMs)": "登录未能在 {0} 内完成（deadlines.loginMs）",
  "the answer is refused: {0}": "回答被拒绝：{0}",
  "it holds a line break or an invisible character, so copy it again": "其中含有换行或不可见字符，请重新复制",
  "pi cannot reach its logins: {0}": "pi 无法访问登录信息：{0}",
  "the cluster has no node {0} now": "集群中目前没有节点 {0}",
  "{0} is wrong: {1}": "{0} 有误：{1}",
  "{0} must be {1}, not {2}": "{0} 必须是{1}，而不是 {2}",
  "{0} must be {1}": "{0} 必须是{1}",
  "an http or https address": " http 或 https 地址",
  "a whole number from {0} to {1}": "{0} 到 {1} 之间的整数",

  // What the model is told
  "{0}, so a part of the conversation is lost here.": "{0}，此处丢失了一部分对话。",
  "The entry before line {0} of `{1}` is missing": "`{1}` 第 {0} 行之前的记录缺失",
  "Line {0} of `{1}` is damaged": "`{1}` 的第 {0} 行已损坏",
  "Lines {0} to {1} of `{2}` are damaged": "`{2}` 的第 {0} 至 {1} 行已损坏",
  "pier ended this call: it had no result after {0} (deadlines.toolMs). It may have done part of its work. Run long jobs in the background.":
    "pier 结束了此调用：{0} 后仍无结果（deadlines.toolMs）。它可能已完成部分工作。耗时长的任务请放到后台运行。",
  "You are repeating the same tool calls and getting the same results. Repeating them again will not help. Try another approach, or stop and say what is in the way. If you are waiting for something, sleep between your checks.":
    "你在重复相同的工具调用，结果也相同，再重复也无济于事。请换个办法，或停下来说明遇到的障碍。如果是在等待，请在两次检查之间休眠。",
  "Your last reply was empty or was cut short. Go on from where it stopped. If the work is done, say so.":
    "你上一条回复为空或被截断了。请从中断处继续；如果工作已完成，请直接说明。",
  "The agent's process stopped making progress, and was restarted. A call without a result may have done part of its work. Check that, then go on.":
    "智能体进程没有进展，已被重启。没有结果的调用可能已完成部分工作，请检查后继续。",
  "The user has undone what the task {0} changed in {1}. Later work was kept. Do not make those changes again unless you are asked, and read the files anew before you edit them.":
    "用户撤销了任务 {0} 对 {1} 的更改，之后的工作已保留。除非用户要求，不要重做这些更改；编辑前请重新读取文件。",
  "The user has taken back an undo ({0}), so those changes are in the folder again. Read these files anew before you edit them: {1}":
    "用户取消了一次撤销（{0}），那些更改已回到文件夹中。编辑前请重新读取这些文件：{1}",

  // The review
  "Undo {0}: {1}": "撤销 {0}：{1}",
  "Undo {0} in {1}": "撤销 {1} 中的 {0}",
  "Rewind to before {0}: {1}": "回退到 {0} 之前：{1}",
  "Too large to track: {0}.": "过大，未跟踪：{0}。",
  "Too many new files to track in: {0}.": "新文件过多，未跟踪：{0}。",
  "Others changed the same lines between its rows, so changes made meanwhile are among these.":
    "在它的各条目之间，相同的行被别处修改过，那些更改也在其中。",
  "Repair what makes this check fail: {0}": "修复导致此检查失败的问题：{0}",
  "The diffs cannot be shown: {0}": "无法显示差异：{0}",
  "its checkpoints are gone": "它的检查点已不存在",
  "the folder holds your whole home": "此文件夹包含你的整个主目录",
  "nothing was changed: {0}": "未做任何更改：{0}",
  "nothing was changed, as {0}": "未做任何更改，因为{0}",
  "later changes conflict in {0}": "与之后的更改冲突：{0}",
  "pier has no checkpoint from before {0}": "pier 没有此条目之前的检查点：{0}",
  "Another session wrote in this folder meanwhile, so its changes may be among these.":
    "其间另一个会话也写入了此文件夹，它的更改可能也在其中。",
  "pier ended during this row, so changes made until it started again are among these.":
    "pier 在此条目执行期间退出过，重启之前的更改也在其中。",
  "a run, an undo or a merge is writing in this folder: wait for it, or stop it":
    "有运行、撤销或合并正在写入此文件夹，请等它结束或将它停止",
  "the session is at work: wait for it, or pause or stop it": "会话正在工作，请等它结束，或将它暂停、停止",
  "something that pier does not track, such as an ignored file, is in the way of {0}":
    "有 pier 未跟踪的内容（例如被忽略的文件）占用了位置：{0}",
  "Not readable, and so not tracked: {0}.": "无法读取，未跟踪：{0}。",
  "The rows since {0} keep their changes, but are no longer in the conversation. Undoing this brings them back.":
    "{0} 之后的条目保留了更改，但已不在对话中。撤销此操作可以恢复它们。",
  "Other work has been done in this folder, which this conversation does not show. Read files anew before you edit them.":
    "此文件夹中还做过本对话未显示的工作。编辑前请重新读取文件。",

  // How a plan is split
  "JSON stories": "JSON 用户故事",
  "--- lines": "--- 分隔线",
  "task headings": "任务标题",
  "check boxes": "复选框",
  "list items": "列表项",
  "whole file": "整个文件",
  "given rows": "给定的条目",

  // Tasks that are set aside
  "Set aside {0}: {1}": "暂存 {0}：{1}",
  "Restore {0}: {1}": "恢复 {0}：{1}",
  "You began this task before, and it was set aside.": "你之前开始过这个任务，它后来被暂存了。",
  "The task {0} could not be finished, and is set aside. {1} All that it changed has been taken out of the folder. {2}":
    "任务 {0} 未能完成，已被暂存，它的更改已全部从文件夹中撤回。除非被要求，否则不要继续它；编辑文件前请重新读取。",
  "Its background job was ended: {0}": "它的后台进程已被结束：{0}",
  "The agent was given the diff, as later changes conflict in: {0}.": "与之后的更改冲突，已改为把差异交给 pi：{0}。",
  "{0} is no task that was set aside": "{0} 不是已暂存的任务",
  "another task is half done, and the two would be committed as one: finish that first, or remove its rows":
    "另一个任务只完成了一半，两者会被合成一个提交。请先完成它，或移除它的条目",

  // The report
  "Its check failed.": "检查未通过。",
  "It was stopped.": "它被停止了。",
  "It was interrupted.": "它被中断了。",
  "It failed.": "它失败了。",
  "The rest of it waits in the queue.": "其余部分仍在队列中。",
  "Its reply ends in a question.": "它的回复以提问结尾。",
  "Its check passed only after a repair, which changed: {0}": "检查在修复之后才通过，修复更改了：{0}",
  "{0} took its changes out.": "{0} 撤回了它的更改。",
  "{0} took out the changes of {1}.": "{0} 撤回了 {1} 的更改。",
  "Not all changes were recorded: {0}": "更改未能全部记录：{0}",
  "Nobody answered for {0}": "无人应答：{0}",
  "Nobody answered: {0}": "无人应答：{0}",
  "there is nothing to repair: the queue is not parked on a check that ran and failed":
    "没有可修复的内容：队列并非因检查未通过而暂停",

  // Schedules
  "Its last session, {0}, is still at work.": "上一个会话 {0} 仍在运行。",
  "Its last session, {0}, is parked in the same folder: finish it, or archive it.":
    "上一个会话 {0} 暂停在同一文件夹中，请先完成或归档它。",
  "No running node has the folder {0}.": "没有运行中的节点拥有文件夹 {0}。",
  "It is being started already.": "它已经在启动了。",
  "It is tried again: {0}": "将会重试：{0}",
  "{0} is not a cron line: {1}": "{0} 不是有效的 cron 表达式：{1}",
  "expected five fields (minute, hour, day, month, weekday) such as {0}, or a word such as @daily":
    "应为五个字段（分、时、日、月、星期），例如 {0}，或 @daily 等",
  "{0} never fires": "{0} 永远不会触发",
  "{0} is not the name of a time zone, such as Europe/Paris or UTC": "{0} 不是时区名称，应形如 Europe/Paris 或 UTC",
  "every item of the plan is ticked, so it would do nothing": "计划的每一项都已勾选，没有可做的事",

  // Worktrees
  "Setting up the worktree{0}": "正在准备工作树{0}",
  "the repository has no such branch or commit{0}": "仓库中没有这个分支或提交{0}",
  "the repository has no commit yet, and a worktree begins from one": "仓库还没有提交，无法创建工作树",
  "the folder is not in a git repository": "此文件夹不在 git 仓库中",
  "The worktree lacks the uncommitted work in {0}: {1}.": "工作树不包含 {0} 中未提交的工作：{1}。",
  "The worktree is gone. It is made again when the session goes on.": "工作树不见了，会话继续时会重新创建。",
  "The worktree has been made again from {0}.": "已从 {0} 重新创建工作树。",
  "The worktree was removed, as it held nothing unmerged.": "工作树中没有未合并的内容，已被移除。",
  "The worktree {0} and its branch {1} are kept: {2}.": "工作树 {0} 及其分支 {1} 已保留：{2}。",
  "it has commits that are not in {0}": "它有 {0} 中没有的提交",
  "it has uncommitted work: {0}": "它有未提交的工作：{0}",
  "nothing was merged: {0}": "未合并任何内容：{0}",
  "nothing was merged, as {0}": "未合并任何内容，因为{0}",
  "both branches have changed {0}": "两个分支都修改了 {0}",
  "your own files in {0} are in the way; commit or move them: {1}": "你在 {0} 中的文件会被覆盖，请先提交或移走：{1}",
  "These can later run with your rights, so read them: {0}.": "这些文件以后可能以你的权限运行，请先阅读：{0}。",

  // What it waits for
  "The provider is failing, and pier will try again.": "服务商出现故障，pier 会自动重试。",
  "The provider's limit is reached, and pier will go on once it resets.":
    "已达到服务商的用量上限，重置后 pier 会自动继续。",
  "Waiting for the background work of {0}.": "正在等待 {0} 的后台任务。",
  "an extension": "某个扩展",
  "Every worker is busy. This session is number {0} in line.": "所有工作进程都在忙，此会话排在第 {0} 位。",
  "Sleeping for {0}.": "休眠 {0}。",
  "Sleeping.": "休眠中。",
  "Waiting for Fabric peers to settle.": "正在等待 Fabric 同伴结束。",
  "Waiting for {0} and {1} more.": "正在等待 {0} 和另外 {1} 个会话。",
  "Waiting for {0}.": "正在等待 {0}。",

  // Command rows
  "Run a shell command, and park the queue unless it succeeds": "运行 shell 命令，失败则暂停队列",
  "Run a check, and have the agent repair until it passes": "运行检查，未通过则让 pi 修复，直到通过",
  "Set failed tasks aside from here on, or with off, no longer": "从这里起暂存失败的任务；加上 off 则不再暂存",
  "Summarise the conversation to free context": "总结对话以释放上下文",
  "Start a fresh conversation and keep the queue": "开始新对话并保留队列",
  "Switch to another model": "切换模型",
  "Set the thinking level": "设置思考强度",
  "Wait for a time, such as 30m, or until 02:00": "等待一段时间，例如 30m，或用 until 02:00 等到某个时刻",
  "Wait for another session, or all others in this folder": "等待另一个会话，或此文件夹中的其他所有会话",
  "Reload pi's extensions, skills and templates": "重新加载 pi 的扩展、技能和模板",
  "Wait for Fabric peers to settle": "等待 Fabric 同伴结束",
  "Ask Fabric for a prewalk": "请求 Fabric 预演",

  // Plans
  "Approve, and work in {0} mode": "批准，以{0}模式执行",
  "Approve, but ask before each change": "批准，但每次修改前询问",
  "Keep planning": "继续规划",

  // Who or what decided on a call
  "Mode: {0}": "模式：{0}",
  "Why: {0} ({1})": "原因：{0}（{1}）",
  plan: "规划",
  ask: "询问",
  auto: "自动",
  open: "开放",
  mode: "模式",
  host: "人工",
  unattended: "无人值守",
  "built-in": "内置规则",
  "built-in: {0}": "内置规则：{0}",
  deny: "拒绝规则",
  allow: "允许规则",
  "high-consequence": "高风险规则",
  "high-consequence: {0}": "高风险规则：{0}",
  "self-protection": "自我保护",
  "self-protection: {0}": "自我保护：{0}",
  "allowed by the human at the host": "经人工允许",
  "allowed once, on retry, by the human at the host": "重试时经人工允许一次",
  "denied by the human at the host": "经人工拒绝",
  "the run was stopped before anybody answered": "尚无人应答，运行就已停止",

  // Why the gate allows, asks or denies
  "only reads": "只读",
  "is ordinary work in the folder": "文件夹内的常规操作",
  "is one of pier's own tools": "pier 自带的工具",
  "matches an allow rule": "符合允许规则",
  "{0} a deny rule": "{0}拒绝规则",
  "{0} a highConsequence rule": "{0}高风险规则",
  matches: "符合",
  "may, depending on what it finds when it runs, match": "视运行情况，可能符合",
  "open mode allows what no rule stops": "开放模式允许规则未阻止的一切",
  "ask mode asks before anything but reading": "询问模式下，读取之外的操作都要先询问",
  "plan mode allows only reading until a plan is approved, and `{0}` may change something":
    "计划获批前只允许读取，而 `{0}` 可能做出修改",
  "is a tool that the gate does not know": "未知的工具",
  "is a program that the gate does not know": "未知的程序",
  "is used in a way that the gate does not know": "未知的用法",
  "uses shell syntax that the gate does not know": "使用了未知的 shell 语法",
  "touches pier's own files": "涉及 pier 自己的文件",
  "reaches a folder that holds pier's own files": "涉及存放 pier 文件的文件夹",
  "acts on pier as its user": "以用户身份操作 pier",
  "reads credentials": "读取凭据",
  "reads or changes credentials": "读取或修改凭据",
  "shows the environment, which holds credentials": "显示含有凭据的环境变量",
  "deletes the whole folder": "删除整个文件夹",
  "installs or removes software outside the folder": "在文件夹之外安装或卸载软件",
  "{0} outside the folder": "在文件夹之外{0}",
  "{0} in a place that is only known when it runs": "在运行时才能确定的位置{0}",
  writes: "写入",
  deletes: "删除",
  works: "操作",
  "changes git's own files, keys, or a file that runs code later": "修改 git 的内部文件、密钥，或以后会被执行的文件",
  "discards uncommitted work or history": "丢弃未提交的工作或历史",
  "destroys data": "销毁数据",
  "changes settings that later commands act on": "修改会影响后续命令的设置",
  "hands work to something that the gate does not see": "把工作交给权限检查看不到的程序",
  "pushes to a remote": "推送到远程仓库",
  "publishes or changes something that others see": "发布或修改他人可见的内容",
  "deploys or changes infrastructure": "部署或修改基础设施",
  "changes the machine's settings or services": "修改本机的设置或服务",
  "runs as another user or with more rights": "以其他用户或更高权限运行",
  "runs code that was downloaded or decoded": "运行下载或解码得到的代码",
  "runs code that is only known when it runs": "运行的代码在运行时才能确定",
  "runs a script that is only known when it runs": "运行的脚本在运行时才能确定",
  "runs a program that is only known when it runs": "运行的程序在运行时才能确定",
  "has inline code that runs commands or opens connections": "内联代码会运行命令或建立连接",
  "sends data to another machine": "向另一台机器发送数据",
  "copies files to or from another machine": "与另一台机器互传文件",
  "opens a shell or a raw connection to another machine": "打开到另一台机器的 shell 或原始连接",
  "acts on a server on another machine": "操作另一台机器上的服务",
  "opens this machine to others": "向他人开放本机",
  "makes something run later, outside the gate": "安排以后在权限检查之外运行的任务",
  "ends processes that it did not start": "结束并非由它启动的进程",

  // Refusals that ordinary use can meet
  "that token or code is wrong, used or expired: run `pier pair` for a new one":
    "令牌或配对码有误、已使用或已过期，请获取新的配对码",
  "pier is shutting down": "pier 正在关闭",
  "this machine has no folder {0}": "本机没有文件夹 {0}",
  "the file is empty": "文件是空的",
  "there are no rows to add": "没有可添加的条目",
  "a queue holds at most {0} rows, and this one has {1}": "队列最多容纳 {0} 条，现有 {1} 条",
  "the run is still finishing its tools; resume once it has parked": "本轮的工具还在运行，请等它暂停后再继续",

  ...requests,
  ...work,
};

/** What any other refusal means, by its status. */
export const refusals: Record<number, string> = {
  400: "请求有误",
  401: "尚未登录",
  403: "请求被拒绝",
  404: "未找到",
  409: "与当前状态冲突",
  413: "超出上限",
  500: "pier 内部出错",
  503: "暂时不可用",
};
