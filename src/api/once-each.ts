/**
 * Answers each distinct key of a request once. A few bytes can ask for a large answer, and ask for it again a million
 * times: the repeats then share one object, and the limit on a reply's size catches the rest.
 */
export function onceEach<Answer>(): (key: string, answer: () => Answer) => Answer {
  const answers = new Map<string, Answer>();
  return (key, answer) => {
    if (!answers.has(key)) answers.set(key, answer());
    return answers.get(key) as Answer;
  };
}
