-- What chat models said, before calibration. The key covers the model, the prompt and the texts.
CREATE TABLE chat_answers (
    key TEXT PRIMARY KEY,
    answer TEXT NOT NULL -- JSON
) WITHOUT ROWID;
