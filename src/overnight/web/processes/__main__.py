from overnight.web.processes.host import main

main()
