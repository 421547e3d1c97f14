"""Prove a class's modules, each where it can reach nobody else's and cannot reach its judge.

    the grader                  `proving` and `launch`, which watch from outside with `processes`
    `- the nursery              has imported the SDK, and knows no script and no seed
       |- a keeper              for each module; forks the children that run the student's code
       `- a chapter's judge     has collected the tests and played the twins
          `- a judge            for each module; talks to the keeper's child through a pipe

A keeper and its judge both join one bubblewrap sandbox, which is made for that module alone.
"""
