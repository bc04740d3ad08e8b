headings:
  email: email mail emailaddress emailid emailadresse mailaddress courriel correo epost почта
nobody: >-
  none null unknown no[._-]?e?-?mail no[._-]?reply do[._-]?not[._-]?reply not[._-]?provided
  not[._-]?available n/a dummy nobody declined refused placeholder
nowhere: none null unknown no-?e?mail nowhere invalid
made_up: test testing na no asdf fake sample example e?mail name domain
