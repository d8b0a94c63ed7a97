import type { ConversationStarter } from '@retinue/contracts';
import { readerLanguages } from '../kit';

const STARTERS: Record<string, [label: string, prompt: string][]> = {
  en: [
    ['What can you do?', 'Tell me what you are responsible for, and what kind of work I should bring you.'],
    ['Plan a change', 'Help me plan a change. Ask me what you need to know, then propose the steps.'],
    [
      'Look into a problem',
      'I have a problem to look into. Ask me for the symptoms, then suggest where to look first.',
    ],
  ],
  zh: [
    ['你能做什么？', '请告诉我你负责什么，以及哪些工作适合交给你。'],
    ['规划一项改动', '帮我规划一项改动。先问我你需要了解的信息，再给出步骤。'],
    ['排查一个问题', '我有一个问题需要排查。请先询问现象，再建议从哪里查起。'],
  ],
  ja: [
    ['何ができますか？', 'あなたの担当範囲と、どんな作業を任せるとよいかを教えてください。'],
    ['変更を計画する', '変更の計画を手伝ってください。必要なことを質問してから、手順を提案してください。'],
    ['問題を調べる', '調べたい問題があります。まず症状を聞いてから、最初に確認すべき箇所を提案してください。'],
  ],
  ko: [
    ['무엇을 할 수 있나요?', '어떤 일을 담당하는지, 어떤 작업을 맡기면 좋은지 알려 주세요.'],
    ['변경 계획 세우기', '변경 계획을 도와주세요. 필요한 내용을 먼저 물어본 다음 단계를 제안해 주세요.'],
    ['문제 살펴보기', '살펴볼 문제가 있습니다. 증상을 먼저 물어본 다음 어디부터 확인할지 제안해 주세요.'],
  ],
};

/** These have more languages than the console's other text. */
export const DEFAULT_STARTERS: ConversationStarter[] = STARTERS[
  readerLanguages.find((code) => code in STARTERS) ?? 'en'
]!.map(([label, prompt]) => ({ label, prompt }));
