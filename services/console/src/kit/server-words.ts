import type { ErrorCode } from '@retinue/contracts';
import { language, type Language } from './preferences';

interface ServerWords {
  /** A whole message, in place of any that has this code. */
  byCode: Partial<Record<ErrorCode, string>>;
  /** The rules that fields are held to. The first pattern that fits is replaced. */
  rules: [RegExp, string][];
}

const NOT_CHOSEN = /^must be a whole id.*/;
const GONE = /^names [\da-f-]{36}, (which|who) is not .*/;

/** The server speaks English. What is not listed for a language shows as the server said it. */
const SERVER_WORDS: Record<Language, ServerWords> = {
  en: {
    byCode: {},
    rules: [
      [NOT_CHOSEN, 'must be chosen from the list'],
      [GONE, 'one of those chosen is no longer in this workspace'],
    ],
  },
  zh: {
    byCode: {
      agent_name_taken: '已有同名的智能体（包括已归档的）。',
      skill_name_taken: '已有同名的技能。',
      mcp_server_name_taken: '已有同名的 MCP 服务器。',
      integration_name_taken: '已有同名的集成。',
      profile_name_taken: '已有同名的配置。',
      workspace_slug_taken: '此地址已被其他工作区使用。',
      already_member: '此人已是成员。',
      last_owner: '工作区必须保留至少一位所有者。',
      agent_archived: '智能体已归档，请先恢复。',
      agent_not_found: '没有这个智能体，或者你无权查看。',
      issue_not_found: '此工作区没有这个事项。',
      skill_not_found: '此工作区没有这个技能。',
      runtime_not_found: '此工作区没有这个运行时。',
      invocation_not_allowed: '你无权运行此智能体。其所有者可以授予你访问权限。',
      internal: '服务器出错了，请重试。',
    },
    rules: [
      [NOT_CHOSEN, '请从列表中选择'],
      [GONE, '所选的某一项已不在此工作区中'],
      [/^(is required|must not be (blank|empty))$/, '不能为空'],
      [/^must have at most (\d+) characters$/, '最多 $1 个字符'],
      [/^must have at least (\d+) characters$/, '至少 $1 个字符'],
      [/^must have at most (\d+) items$/, '最多 $1 项'],
      [/^must be at most ([\d.]+ [KM]iB)( as JSON)?$/, '不能超过 $1'],
      [/^must not be greater than (\d+)$/, '不能大于 $1'],
      [/^must not be less than (\d+)$/, '不能小于 $1'],
      [/^must be an integer number$/, '必须是整数'],
      [/^must be a number from (\S+) to (\S+)$/, '必须是 $1 到 $2 之间的数'],
      [/^must be an email$/, '必须是有效的邮箱地址'],
      [/^must be one line of visible text$/, '必须是一行可见的文字'],
      [/^must be an http or https URL$/, '必须是 http 或 https 地址'],
      [/^must be one of(?: the following values:)? (.+)$/, '必须是以下之一：$1'],
      [/^holds (\S+), which Retinue reserves for running (.+)$/, '包含 $1 这个参数，而 Retinue 要用它来运行 $2'],
    ],
  },
};

export const translatedCode = (code: ErrorCode): string | undefined => SERVER_WORDS[language].byCode[code];

export function translatedRule(message: string): string {
  const rule = SERVER_WORDS[language].rules.find(([pattern]) => pattern.test(message));
  return rule ? message.replace(...rule) : message;
}
