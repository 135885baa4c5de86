import { useEffect, useRef, useState } from 'preact/hooks';

import type { Answers } from './answers';
import { encode, type Parameters } from './state';

const GONE =
  "The viewer has stopped. Run 'tracelode view' again, and open the address that it prints.";

let unanswered = 0;

function countUnanswered(change: number): void {
  unanswered += change;
  document.body.setAttribute('aria-busy', String(unanswered > 0));
}

async function fetchAnswer<Answer>(address: string): Promise<Answer> {
  countUnanswered(1);
  try {
    const response = await fetch(address).catch(() => Promise.reject(new Error(GONE)));
    if (response.status === 414) {
      throw new Error('This stack is too deep to open. Focus on a function nearer to it.');
    }
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Answer;
  } finally {
    countUnanswered(-1);
  }
}

export function ask<Question extends keyof Answers>(
  question: Question,
  parameters: Parameters,
): Promise<Answers[Question]> {
  return fetchAnswer(`${question}?${encode(parameters)}`);
}

export interface Asked<Answer> {
  answer?: Answer;
  error?: string;
  /** The answer is to an earlier question. */
  isStale: boolean;
}

/**
 * Keeps the answer to a question that changes. Only one request is under way at a time, and the
 * next is for the latest question, so a drag never queues work. Null asks nothing.
 */
export function useAnswer<Question extends keyof Answers>(
  question: Question,
  parameters: Parameters | null,
): Asked<Answers[Question]> {
  const wanted = parameters === null ? '' : `${question}?${encode(parameters)}`;
  const [result, setResult] = useState<{
    address: string;
    answer?: Answers[Question];
    error?: string;
  }>({ address: '' });
  const isAsking = useRef(false);

  useEffect(() => {
    if (isAsking.current || wanted === result.address) return;
    if (wanted === '') return setResult({ address: '' });
    isAsking.current = true;
    const finish = (outcome: Omit<typeof result, 'address'>): void => {
      isAsking.current = false;
      setResult({ address: wanted, ...outcome });
    };
    fetchAnswer<Answers[Question]>(wanted).then(
      (answer) => finish({ answer }),
      (error: Error) => finish({ error: error.message }),
    );
  }, [wanted, result]);

  return wanted === '' ? { isStale: false } : { ...result, isStale: wanted !== result.address };
}
