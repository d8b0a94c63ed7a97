import { VERSION } from '@retinue/contracts/version';
import { Command } from 'commander';
import { agentFileCommands } from './commands/agent-files.js';
import { agentCommands } from './commands/agent.js';
import { auditCommands } from './commands/audit.js';
import { authCommands } from './commands/auth.js';
import { chatCommands } from './commands/chat.js';
import { configCommands } from './commands/config.js';
import { daemonCommands } from './commands/daemon.js';
import { doctorCommand } from './commands/doctor.js';
import { issueCommands } from './commands/issue.js';
import { machineCommands } from './commands/machine.js';
import { repoCommands } from './commands/repo.js';
import { runtimeCommands } from './commands/runtime.js';
import { skillCommands } from './commands/skill.js';
import { squadCommands } from './commands/squad.js';
import { systemCommands } from './commands/system.js';
import { taskCommands } from './commands/task.js';
import { webhookCommands } from './commands/webhook.js';
import { workspaceCommands } from './commands/workspace.js';
import { refuseRepeatedFlags } from './repeated-flags.js';
import { Session, type GlobalOptions } from './session.js';
import { completeIds } from './short-ids.js';

export const program = new Command('retinue')
  .description("Define AI coding agents once, and run them on your team's machines.")
  // Without `-V`, which would also match the start of a prompt.
  .version(VERSION, '--version')
  // A mistyped option is repeated without its value, which may be a secret.
  .configureOutput({
    outputError: (text, write) =>
      write(text.replace(/(unknown option '[^=]*)=[^]*'/, "$1'").replace(/(too many arguments[^:\n]*):[^]*/, '$1.\n')),
  })
  .option('--server-url <url>', 'the Retinue server (RETINUE_SERVER_URL)')
  .option('--workspace-id <workspace>', 'a workspace id or slug (RETINUE_WORKSPACE_ID)')
  .option('--profile <name>', 'a separate sign-in, configuration and daemon (RETINUE_PROFILE)')
  .option('--debug', 'show errors in full (RETINUE_DEBUG)')
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see how this command is used.')
  .addHelpText(
    'after',
    `
Get started:
  retinue up
  retinue runtime list
  retinue agent create --name Reviewer --runtime-id claude --instructions "Review carefully."
  retinue agent run Reviewer --prompt "Explain what a good review covers." --follow

Exit codes: 1 other, 2 network, 3 not allowed, 4 not found, 5 invalid input, 6 apply --check found changes.`,
  );

export const session = new Session(() => program.opts<GlobalOptions>());
const groups = [
  systemCommands,
  authCommands,
  agentCommands,
  agentFileCommands,
  issueCommands,
  chatCommands,
  squadCommands,
  taskCommands,
  repoCommands,
  skillCommands,
  runtimeCommands,
  machineCommands,
  daemonCommands,
  workspaceCommands,
  auditCommands,
  webhookCommands,
  configCommands,
  doctorCommand,
];
for (const addCommands of groups) addCommands(program, session);
refuseRepeatedFlags(program);

/** The command that is being run, once the arguments have been read. */
export let running: Command | undefined;
program.hook('preAction', (_, command) => {
  running = command;
  return completeIds(command, session);
});
