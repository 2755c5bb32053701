# A codebook for the spreadsheets of the TalkMoves corpus (Suresh et al., LREC 2022; github.com/SumnerLab/TalkMoves).
# The definitions are short paraphrases; the authors' coding manual is the reference.
#
# Find-and-replace has damaged the words of many tags, so each pattern trusts only the leading number.

schemes:
  student_move:
    column: Student Tag
    roles: [student]
    overrides: [teacher_move] # a row with both tags keeps this one
    not_coded: ['\']
    codes:
      none:
        definition: A student's sentence that makes none of the other moves, such as a greeting or off-task talk.
        patterns: ['1\b']
      relating to another student:
        definition: Takes up a classmate's idea, by agreeing, disagreeing, adding to it or asking about it.
        patterns: ['2\b']
      asking for more information:
        definition: Asks for help or for more detail about the mathematics, or says that something is unclear.
        patterns: ['3\b']
      making a claim:
        definition: Offers an answer, a fact or a step of a solution, and gives no reason for it.
        patterns: ['4\b']
      providing evidence:
        definition: Explains how or why, by giving the reasoning or the evidence behind an idea.
        patterns: ['5\b']

  teacher_move:
    column: Teacher Tag
    roles: [teacher]
    not_coded:
      aliases: ['\', 128] # slips of the keyboard
      patterns: ['[67]\b'] # marking and context, which lie outside the published scheme
    codes:
      none:
        definition: A teacher's sentence that makes none of the other moves.
        patterns: ['1\b']
      keeping everyone together:
        definition: Draws the class's attention to what is being said, or checks that they are following.
        patterns: ['2\b']
      getting students to relate:
        definition: Invites students to respond to a classmate's idea.
        patterns: ['3\b']
      restating:
        definition: Repeats all or part of what a student said, word for word.
        patterns: ['4\b']
      revoicing:
        definition: Says a student's idea again in other words, or with something added.
        patterns: ['5\b']
      pressing for accuracy:
        definition: Asks students for a mathematical answer, or to use mathematical language.
        patterns: ['8\b']
      pressing for reasoning:
        definition: Asks students to explain, to justify, or to connect ideas.
        patterns: ['9\b']

# Names such as T, Teacher, Ms. Smith, S and SS are recognised without a pattern.
roles:
  teacher: [T/R*]

# One workbook heads its speakers with S. It is tried only where no usual header is found.
columns:
  speaker: [S]
