/** What the server says of the work in a folder. */
export const work = {
  // Warnings
  "pi's file for this session is gone, so a new conversation begins.": "此会话的 pi 文件不见了，将开始新对话。",
  "pi's file for this session was deleted or replaced, so the database's copy takes its place.":
    "此会话的 pi 文件被删除或替换，已改用数据库中的副本。",
  "An extension asked while pi was starting, and was cancelled: {0}": "有扩展在 pi 启动时提问，已被取消：{0}",
  "A question waits for your answer.": "有问题在等你回答。",
  "The next row is held or being edited.": "下一个条目已暂缓或正在编辑。",
  "the provider sent nothing for {0} (deadlines.stallMs)": "服务商在 {0} 内没有任何响应（deadlines.stallMs）",
  "a tool call did not end within {0} (deadlines.toolMs){1}": "有工具调用未在 {0} 内结束（deadlines.toolMs）{1}",
  ", and pi was replaced": "，pi 已被替换",
  "the folder {0} is gone": "文件夹 {0} 不见了",
  "the folder is gone": "文件夹不见了",
  "(started by an extension)": "（由扩展启动）",
  "Background work that you started was interrupted, and may never report. It may have done part of its job. Check that, then finish what is missing.":
    "你启动的后台任务被中断，可能不会再有结果。它可能已完成部分工作，请检查后补完。",

  // Checkpoints
  "it ran before pier took checkpoints": "它运行时 pier 还没有记录检查点",
  "it ran before pier took any": "它运行时 pier 还没有记录检查点",
  "it began before pier took checkpoints, and only what it did until its first break is listed":
    "它开始时 pier 还没有记录检查点，只列出了第一次中断之前的更改",
  "a checkpoint is missing": "缺少检查点",
  "git took more than {0} s to look at the folder, as it may with a slow filter or disk":
    "git 检查文件夹超过了 {0} 秒，可能是过滤器或磁盘较慢",
  "git did not finish in time": "git 未能及时完成",
  "this needs git 2.38 or later": "需要 git 2.38 或更高版本",
  "{0}: this machine has no {1}": "{0}：本机没有 {1}",
  "It applied a stash, so changes from there may be among these.": "它应用了一个 stash，其中的更改可能也在这里。",
  "What it discarded is in the git tree {0}.": "它丢弃的内容保存在 git 树 {0} 中。",
  "Others changed the same lines during a break in this row, so what it did before that is not listed, and an undo leaves it, in: {0}.":
    "此条目中断期间有人修改了相同的行，因此它之前的更改未列出，撤销时也会保留：{0}。",
  "pier could not look into these repositories, and an undo leaves them alone: {0}.":
    "pier 无法查看这些仓库，撤销不会影响它们：{0}。",
  "An undo leaves alone what changed in a submodule or nested repository: {0}.":
    "撤销不会影响子模块或嵌套仓库中的更改：{0}。",
  "No longer ignored, and not counted as new, since they may be yours: {0}.":
    "这些文件不再被忽略，但可能是你的，所以不算新文件：{0}。",

  // Undo and rewind
  "{0} cannot be undone, as its changes were not recorded: {1}": "无法撤销 {0}，它的更改未被记录：{1}",
  "{0} cannot be undone: it ran before pier took checkpoints": "无法撤销 {0}，它运行时 pier 还没有记录检查点",
  "{0} made the commit {1}, and pier takes no commit back: undo the rows that made its changes, or use git revert":
    "{0} 创建了提交 {1}，而 pier 不会撤回提交。请撤销产生这些更改的条目，或使用 git revert",
  "{0} has taken {1} out already: undo that first": "{0} 已经撤回了 {1}，请先撤销前者",
  "the commit {0} has merged another branch since, whose work a rewind would revert: undo single rows instead":
    "之后的提交 {0} 合并了另一个分支，回退会连它一起还原。请改为逐条撤销",
  "it was cut short, and could not be finished: {0}": "它被中断，且未能完成：{0}",
  "the conversation could not be written: {0}": "无法写入对话：{0}",
  "{0} has changed the folder, and pier will finish it as soon as it can: {1}":
    "{0} 已更改文件夹，pier 会尽快完成余下部分：{1}",
  "{0}; what was written could not be turned back ({1}): undo {2} once that is put right":
    "{0}；已写入的内容无法还原（{1}）。请在解决后撤销 {2}",
  "the changes conflict": "更改有冲突",
  "Commits stay as they are, so what was taken out is still in the log, and git shows uncommitted changes in: {0}":
    "提交保持不变，撤回的内容仍在日志中，git 会显示这些文件有未提交的更改：{0}",
  "git's index stays as it is, so `git commit` would still take what is staged of: {0}":
    "git 的暂存区保持不变，`git commit` 仍会提交这些文件已暂存的内容：{0}",
  "This also took out changes that none of these rows made, such as your own. Undoing it brings them back. They are in: {0}":
    "这还撤回了并非这些条目所做的更改（例如你自己的）。撤销此操作可以恢复。涉及：{0}",
  "What others have committed since stays, in: {0}": "他人之后提交的内容已保留：{0}",

  // Tasks that are set aside
  "pier has no record of its start": "pier 没有它开始时的记录",
  "its job {0} could not be ended: {1}": "无法结束它的后台进程 {0}：{1}",
  "another session wrote in this folder during {0}, and its changes would go too":
    "{0} 期间另一个会话也写入了此文件夹，它的更改会被一并撤回",
  "the queue has no room for the rows that would continue the task": "队列已满，放不下继续此任务所需的条目",
  "What the task had committed itself stays in the log, and a commit of its own takes it out.":
    "任务自己创建的提交仍留在日志中，另有一个提交将其撤回。",

  // Commits
  "the folder is not in a git repository, or is one that its repository ignores":
    "此文件夹不在 git 仓库中，或被仓库忽略",
  "a {0} is in progress: finish or abort it first": "{0} 正在进行，请先完成或中止",
  "some files have conflicts: resolve them first": "有文件存在冲突，请先解决",
  "there are no checkpoints to tell the rows' changes from yours: {0}": "没有检查点，无法区分条目的更改和你的更改：{0}",
  "the changes of {0} cannot be told from yours, so commit them by hand. They were not recorded: {1}":
    "无法区分 {0} 的更改和你的更改，请手动提交。它们未被记录：{1}",
  "the changes of {0} were not recorded: {1}": "{0} 的更改未被记录：{1}",
  "git does not know who you are: set user.name and user.email{0}":
    "git 不知道你是谁，请用 `git config --global` 设置 user.name 和 user.email",
  "another git is using the index; if none is running, remove {0}":
    "另一个 git 正在使用暂存区。如果没有 git 在运行，请删除 {0}",
  "the commit is made, but what its hooks changed is not in order yet; run this row again: {0}":
    "提交已创建，但钩子所做的更改尚未理顺，请重新运行此条目：{0}",
  "Nothing to commit.": "没有可提交的内容。",
  "Left out, as the rows' changes cannot be parted from yours: {0}.": "无法与你的更改分开，因此未提交：{0}。",
  "A hook added changes of yours, which were taken out of the commit again: {0}.":
    "钩子加入了你的更改，已从提交中移除：{0}。",
  "HEAD is detached, so the commit is on no branch.": "HEAD 处于分离状态，此提交不在任何分支上。",

  // Worktrees
  "this session has no worktree of its own": "此会话没有自己的工作树",
  "the worktree could not be copied: {0}": "无法复制工作树：{0}",
  "the worktree has no place beside the repository: {0}": "无法在仓库旁创建工作树：{0}",
  "the session's worktree is gone, and cannot be made again: {0}": "会话的工作树不见了，且无法重新创建：{0}",
  "The worktree was gone, and has been made again from the branch {0}, without what was uncommitted.":
    "工作树不见了，已从分支 {0} 重新创建，未提交的内容不在其中。",
  "this machine has no repository {0}": "本机没有仓库 {0}",
  "{0} is no longer a working tree of git's": "{0} 已不是 git 的工作树",
  "what {0} lists could not be copied: {1}": "无法复制 {0} 列出的文件：{1}",
  "Not copied, as the worktree's branch does not ignore them: {0}.": "工作树的分支没有忽略这些文件，因此未复制：{0}。",
  "The submodule {0} is empty: {1}.": "子模块 {0} 是空的：{1}。",
  "the project has not checked it out": "项目没有检出它",
  "the project's copy lacks the commit {0}": "项目的副本缺少提交 {0}",
  "the session {0} works in it": "会话 {0} 正在其中工作",
  "it is no longer on that branch": "它已不在那个分支上",
  "a stash was made on it": "它上面有 stash",
  "the project has no copy of the submodule {0}": "项目中没有子模块 {0} 的副本",
  "the submodule {0} has commits that the project's copy lacks": "子模块 {0} 有项目副本中没有的提交",
  "git does not hold {0}, and the project has no file like it": "{0} 未被 git 保存，项目中也没有相同的文件",

  // Merges
  "the changes conflict in no one file, as when one side splits a folder to which the other adds":
    "更改之间有冲突，但不在某一个文件中，例如一方拆分了文件夹，而另一方往其中添加了内容",
  "git merge-tree gave no tree": "git merge-tree 没有给出结果",
  "what git had written in {0} could not be turned back, and shows in `git status`: {1}":
    "git 在 {0} 中写入的内容未能还原，可用 `git status` 查看：{1}",
  "the work stays committed on {0}, and was not merged: {1}": "工作已提交在 {0} 上，但未合并：{1}",
  "the folder {0} now leads to {1}, and no longer to {2}. A command may have made that link. If it is yours, delete {3}":
    "文件夹 {0} 现在指向 {1}，而不再是 {2}。该链接可能由某条命令创建。如果是你自己改的，请删除 {3}",
  "nothing was merged, as the task {0} has changes that have not passed: finish it, skip its check, or undo it":
    "未合并任何内容，因为任务 {0} 的更改尚未通过检查。请完成它、跳过检查，或撤销它",
  "{0} is no branch of this repository: name the one to merge into": "{0} 不是此仓库的分支，请指定要合并到的分支",
  "the worktree is itself on {0}": "工作树本身就在 {0} 上",
  "the worktree has just got another commit; try again": "工作树刚有了新的提交，请重试",
  "the branch is checked out in a folder that git does not name": "该分支已在某个文件夹中检出，但 git 没有给出位置",
  "{0} is being rebased: finish or abort that": "{0} 正在变基，请先完成或中止",
  "merge.ff is {0}, and {1} has gone on: squash, or rebase the worktree":
    "merge.ff 为 {0}，而 {1} 已有新提交。请压缩合并，或将工作树变基",
  "These submodules now name another commit, which may be only in the worktree's copy: {0}.":
    "这些子模块现在指向另一个提交，它可能只存在于工作树的副本中：{0}。",
  "What is uncommitted in the submodule {0} stays in the worktree, unmerged.":
    "子模块 {0} 中未提交的内容留在工作树中，未被合并。",
  "{0} That stays in the worktree, unmerged.": "{0}这些内容留在工作树中，未被合并。",

  // Short causes
  "{0} did not change {1}": "{0} 没有更改 {1}",
  "{0} is no file": "{0} 不是文件",
  "{0} changed just now": "{0} 刚刚被修改",
  "{0} has committed it": "{0} 已将它提交",
  "{0} has just left {1}": "{0} 刚刚切换离开了 {1}",
  "{0} and {1} more": "{0} 及另外 {1} 个",
};
